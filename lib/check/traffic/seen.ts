import type { JsonObject } from '../../jsonrpc/json.ts';
import type { Version } from '../../protocol/revisions.ts';
import type { Entry, Side } from '../../transcript/format.ts';
import type { Conversation } from './conversation.ts';
import type { Exchange } from './exchange.ts';

/** Of each thing that is kept about a connection. Where more are seen, rules that need them all stand down. */
export const MAX_KEPT = 10_000;

export type Transport = 'stdio' | 'http';
/** An entry, with its line if it comes from a file. */
export type Noted = Entry & { line?: number };

/** One message in its context. */
export interface Seen {
  entry: Noted;
  from: Side;
  kind: 'request' | 'notification' | 'response' | 'invalid';
  message: JsonObject;
  /** Its id, as a key for tables. */
  key: string;
  /** Its place among the connection's messages. */
  index: number;
  /** Its own, or that of the request that it answers. So are `params`. */
  method: string;
  params: JsonObject;
  result?: JsonObject;
  error?: JsonObject;
  /** The revisions that it may be in. A rule is broken only if it is broken in all of them. */
  versions: readonly Version[];
  conversation: Conversation;
  exchange?: Exchange;
  /** The request that a response answers, that progress is about, or that opened a subscription. */
  request?: Seen;
  answer?: Seen;
  /** Of a request: the last notification about it. */
  notice?: Seen;
}

export const isId = (id: unknown) => typeof id === 'string' || typeof id === 'bigint' || Number.isInteger(id);
