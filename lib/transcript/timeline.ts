// Reads a transcript as events, with each answer tied to its request.
import { isObject, type JsonObject, stringifyExact } from '../jsonrpc/json.ts';
import {
  declaredVersion,
  type Entry,
  idKey,
  isHttpRefusal,
  isRequest,
  isResponse,
  messagesOf,
  millisecondsBetween,
  paramsOf,
  type Side,
  subjectOf,
} from './format.ts';
import { remember } from './values.ts';

const MAX_IN_FLIGHT = 100_000;

export interface Moment {
  line: number;
  time?: string;
  connection?: Entry['connection'];
  caller?: string;
  from: Side;
  kind: 'request' | 'notification' | 'result' | 'error' | 'junk' | 'http' | 'close';
  /** The method, and the tool, prompt or resource. An answer has that of its request. */
  subject: string;
  /** For an answer or a cancellation, the time since its request. */
  ms?: number;
  /** The arguments, the content or the reason. */
  detail: string;
}

type Line = Entry & { line: number };

export class Timeline {
  readonly #open = new Map<string, Moment>();
  /** The key in `#open` of each connection's last request, where that is modern. */
  readonly #lastModern = new Map<Entry['connection'], string>();

  /** The requests that have been neither answered nor cancelled. A subscription is not owed an answer. */
  get unanswered(): Moment[] {
    return [...this.#open.values()].filter(({ subject }) => subject !== 'subscriptions/listen');
  }

  momentsOf(entry: Line): Moment[] {
    const { line, time, connection, caller, from, text, event, http } = entry;
    const base = { line, time, connection, caller, from };
    const messages = messagesOf(entry);
    const sent = text ?? stringifyExact(entry.message) ?? '';
    if (event === 'close') return [{ ...base, kind: 'close', subject: 'closed', detail: '', ...this.#dropped(entry) }];
    if (isHttpRefusal(http?.status, entry.message)) {
      return [{ ...base, kind: 'error', subject: `HTTP ${http?.status}`, detail: sent }];
    }
    if (messages.length > 0) return messages.map((message) => this.#moment(base, message));
    if (text !== undefined || 'message' in entry) return [{ ...base, kind: 'junk', subject: 'junk', detail: sent }];
    // The head of a response that went well says nothing.
    return http?.method ? [{ ...base, kind: 'http', subject: `HTTP ${http.method}`, detail: http.url ?? '' }] : [];
  }

  #moment(base: Omit<Moment, 'kind' | 'subject' | 'detail'>, message: JsonObject): Moment {
    const { connection, from } = base;
    if (isResponse(message)) {
      const asker = from === 'client' ? 'server' : 'client';
      const { result, error } = message;
      const failed = isObject(error) || (isObject(result) && result.isError === true);
      const detail = isObject(error) ? `${error.message} (error ${error.code})` : describeResult(result);
      const request = this.#close(`${asker} ${connection} ${idKey(message.id)}`, base);
      return { ...base, kind: failed ? 'error' : 'result', subject: 'unknown request', ...request, detail };
    }
    const { _meta, name, uri, ...params } = paramsOf(message);
    const shown = Object.keys(params).join() === 'arguments' ? params.arguments : params;
    const detail = stringifyExact(shown).replace(/^\{\}$/, '');
    const moment: Moment = {
      ...base,
      kind: isRequest(message) ? 'request' : 'notification',
      subject: subjectOf(message),
      detail,
    };
    const key = `${from} ${connection} ${idKey(message.id)}`;
    if (isRequest(message)) remember(this.#open, key, moment, MAX_IN_FLIGHT);
    if (declaredVersion(message) !== undefined) remember(this.#lastModern, connection, key, MAX_IN_FLIGHT);
    const cancelled =
      message.method === 'notifications/cancelled' &&
      this.#close(`${from} ${connection} ${idKey(params.requestId)}`, base);
    return cancelled ? { ...moment, subject: `cancel ${cancelled.subject}`, ms: cancelled.ms } : moment;
  }

  /** A client that drops a modern exchange has cancelled its request. */
  #dropped(entry: Line): Partial<Moment> | undefined {
    const key = entry.http?.method === 'POST' && this.#lastModern.get(entry.connection);
    const request = key ? this.#close(key, entry) : undefined;
    return request && { subject: `drop ${request.subject}`, ms: request.ms };
  }

  #close(key: string, now: Pick<Entry, 'time'>): Pick<Moment, 'subject' | 'ms'> | undefined {
    const request = this.#open.get(key);
    this.#open.delete(key);
    return (
      request && {
        subject: request.subject,
        ms: request.time && now.time ? millisecondsBetween(request, now) : undefined,
      }
    );
  }
}

function describeResult(result: unknown): string {
  if (!isObject(result)) return stringifyExact(result);
  const { _meta, resultType, ttlMs, cacheScope, ...rest } = result;
  if (!Array.isArray(rest.content) || rest.content.length === 0) return stringifyExact(rest).replace(/^\{\}$/, '');
  return rest.content.map((block) => block?.text ?? `[${block?.type}]`).join(' ');
}
