import type { JsonObject } from '../../jsonrpc/json.ts';
import { remember } from '../../transcript/values.ts';
import { objects, plain } from '../rule.ts';
import { MAX_KEPT, type Seen } from './seen.ts';

/** By method, the member that holds a list, and the member that tells its items apart. */
export const LISTS = {
  'tools/list': ['tools', 'name'],
  'prompts/list': ['prompts', 'name'],
  'resources/list': ['resources', 'uri'],
  'resources/templates/list': ['resourceTemplates', 'uriTemplate'],
} as const;

export type ListMethod = keyof typeof LISTS;

export interface Listing {
  method: ListMethod;
  items: JsonObject[];
  pages: Seen[];
}

/** Puts the pages of a connection's lists together. */
export class Lists {
  /** By method: the latest reading of each list, and the latest that reached its end. */
  readonly latest = new Map<string, Listing>();
  readonly whole = new Map<string, Listing>();
  /** By name, from any page. */
  readonly tools = new Map<unknown, JsonObject>();

  /** Gives the list that this page ends, if it ends one. */
  addPage(seen: Seen, method: ListMethod, result: JsonObject): Listing | undefined {
    const { cursor } = seen.params;
    const items = objects(result[LISTS[method][0]]);
    if (method === 'tools/list') for (const tool of items) remember(this.tools, plain(tool.name), tool, MAX_KEPT);
    if (cursor === undefined) this.latest.set(method, { method, items: [], pages: [] });
    const listing = this.latest.get(method);
    const isNext = listing && listing.pages.at(-1)?.result?.nextCursor === cursor;
    if (!isNext || listing.pages.length === MAX_KEPT) return undefined;
    listing.pages.push(seen);
    for (const item of items) listing.items.push(item);
    if (typeof result.nextCursor === 'string') return undefined;
    this.whole.set(method, listing);
    return listing;
  }
}
