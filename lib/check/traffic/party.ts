import { isObject, type JsonObject } from '../../jsonrpc/json.ts';
import { idKey } from '../../transcript/format.ts';
import { remember } from '../../transcript/values.ts';
import { fields } from '../rule.ts';
import { isId, MAX_KEPT, type Seen } from './seen.ts';

/** What one side has done so far. */
export class Party {
  readonly pending = new Map<string, Seen>();
  /** The first ids to be answered, which are those that a counter that starts over would give again. */
  readonly answered = new Set<string>();
  readonly cancelled = new Map<string, true>();
  readonly byProgressToken = new Map<string, Seen>();
  /** Junk that it has sent, for which an error with no id is in order. */
  unreadable = 0;
  /** Whether the only such junk is text that is not JSON. */
  isAwaitingParseError = false;
  /** Its last notification, until a later request has been answered. */
  notified: Seen | undefined;
  capabilities: JsonObject | undefined;

  sentUnreadable(isText = false): void {
    this.isAwaitingParseError = this.unreadable++ === 0 && isText;
  }

  /** Whether it may have had more requests under way than are kept. */
  get isOverflowing(): boolean {
    return this.pending.size === MAX_KEPT || this.byProgressToken.size === MAX_KEPT;
  }

  /** Notes any message of its own that is no response. */
  called(seen: Seen): void {
    const { kind, method, params, message, key } = seen;
    if (kind === 'invalid' || message.jsonrpc !== '2.0' || !isObject(message.params ?? {})) this.sentUnreadable();
    else if (kind === 'request' && !isId(message.id)) this.sentUnreadable();
    if (kind === 'notification') this.notified = seen;
    else if (message.id !== undefined) {
      const token = fields(params._meta).progressToken;
      remember(this.pending, key, seen, MAX_KEPT);
      if (token !== undefined) remember(this.byProgressToken, idKey(token), seen, MAX_KEPT);
    }
    if (method === 'initialize') this.capabilities = fields(params.capabilities);
    else if (method === 'notifications/cancelled') remember(this.cancelled, idKey(params.requestId), true, MAX_KEPT);
  }

  /** Its request that `response` answers. A wrong id is still paired where that is safe, so that one fault is not two. */
  requestFor({ from, key, message: { id }, exchange }: Seen): Seen | undefined {
    const { pending, unreadable, notified } = this;
    const exact = pending.get(key);
    if (exact) return exact;
    const [posted, more] = exchange?.messages ?? [];
    if (from === 'server' && posted?.kind === 'request' && !more && !posted.answer) return posted;
    if (isId(id)) return pending.get(idKey(typeof id === 'string' ? Number(id) : `${id}`));
    return pending.size === 1 && !unreadable && !notified ? pending.values().next().value : undefined;
  }

  /** Notes a response of its peer's. */
  gotResponse(response: Seen): void {
    const { request, message, exchange } = response;
    if (!request) {
      if (this.unreadable > 0 && !isId(message.id)) this.unreadable--;
      this.isAwaitingParseError = false;
      return;
    }
    request.answer = response;
    this.pending.delete(request.key);
    if (this.notified && request.index > this.notified.index) this.notified = undefined;
    if ((exchange?.status ?? 0) < 300 && this.answered.size < MAX_KEPT) this.answered.add(request.key);
  }
}
