import { mediaType } from '../../transport/client/http-endpoint.ts';
import type { Conversation } from './conversation.ts';
import type { Noted, Seen } from './seen.ts';

/** An HTTP request and its response. */
export interface Exchange {
  method: string;
  request: Noted;
  headers: Record<string, string>;
  messages: Seen[];
  conversation: Conversation;
  response?: Noted;
  status: number;
  responseHeaders: Record<string, string>;
}

export const typeOf = ({ responseHeaders }: Exchange) => mediaType({ headers: responseHeaders });

export const isOver = (exchange: Exchange) =>
  typeOf(exchange) !== 'text/event-stream' ||
  (exchange.messages.length > 0 && exchange.messages.every(({ answer }) => answer));

/** Whether messages are due in its response. */
export const asksAnything = (exchange: Exchange) =>
  typeOf(exchange) === 'text/event-stream' || exchange.messages.some(({ kind }) => kind === 'request');
