import type { Awaitable } from '../jsonrpc/awaitable.ts';
import type { JsonObject } from '../jsonrpc/json.ts';
import { METHODS, type MethodRule, type Revision } from '../protocol/revisions.ts';
import { shapePromptResult, shapeReadResult, shapeToolResult } from '../protocol/shape.ts';
import { complete } from './completion.ts';
import type { RequestContext } from './context.ts';
import { discover, initialize, setLogLevel } from './lifecycle.ts';
import { getPrompt } from './prompts.ts';
import { readResource } from './resources.ts';
import { listen, subscribe, unsubscribe } from './subscriptions.ts';
import { callTool } from './tools.ts';

export interface Method extends MethodRule {
  handle(params: JsonObject, context: RequestContext): Awaitable<object>;
  /** Cuts a complete result down to what the revision can parse. */
  shape?(result: never, revision: Revision): object;
  /** Its result is a page of a catalog. */
  list?: boolean;
}

function list(catalog: 'tools' | 'resources' | 'templates' | 'prompts'): Method {
  return {
    list: true,
    handle: ({ cursor }, { connection, terms }) => connection.registry[catalog].page(cursor, terms.revision),
  };
}

const HANDLERS: Record<keyof typeof METHODS, Method> = {
  initialize: { handle: initialize },
  ping: { handle: () => ({}) },
  'logging/setLevel': { handle: setLogLevel },
  'resources/subscribe': { handle: subscribe },
  'resources/unsubscribe': { handle: unsubscribe },
  'server/discover': { handle: discover },
  'subscriptions/listen': { handle: listen },
  'tools/list': list('tools'),
  'tools/call': { handle: callTool, shape: shapeToolResult },
  'resources/list': list('resources'),
  'resources/templates/list': list('templates'),
  'resources/read': { handle: readResource, shape: shapeReadResult },
  'prompts/list': list('prompts'),
  'prompts/get': { handle: getPrompt, shape: shapePromptResult },
  'completion/complete': { handle: complete },
};

export const CORE_METHODS: [string, Method][] = Object.entries(HANDLERS).map(([name, handler]) => [
  name,
  { ...METHODS[name as keyof typeof METHODS], ...handler },
]);
