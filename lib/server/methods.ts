import type { Awaitable } from '../jsonrpc/awaitable.ts';
import type { JsonObject } from '../jsonrpc/json.ts';
import type { MethodRule, Revision } from '../protocol/revisions.ts';
import type { Catalog } from './catalog.ts';
import type { RequestContext } from './context.ts';

export interface Method extends MethodRule {
  handle(params: JsonObject, context: RequestContext): Awaitable<object>;
  /** Cuts a complete result down to what the revision can parse. */
  shape?(result: never, revision: Revision): object;
  /** Its result is a page of a catalog. */
  list?: boolean;
}

export const listOf = (catalog: Catalog<unknown>): Method => ({
  list: true,
  handle: ({ cursor }, { terms }) => catalog.page(cursor, terms.revision),
});
