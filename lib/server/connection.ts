import type { Awaitable } from '../jsonrpc/awaitable.ts';
import type { Call } from '../jsonrpc/call.ts';
import { type Dialect, Endpoint, type Role } from '../jsonrpc/endpoint.ts';
import type { RpcError } from '../jsonrpc/errors.ts';
import type { JsonObject } from '../jsonrpc/json.ts';
import type { RequestId } from '../jsonrpc/messages.ts';
import { invalidParams } from '../protocol/errors.ts';
import { VERSION_HEADER } from '../protocol/headers.ts';
import { ASSUMED, findRevision } from '../protocol/revisions.ts';
import type { LogLevel } from '../protocol/types.ts';
import { type Origin, RequestContext, type Terms } from './context.ts';
import { dispatch } from './dispatch.ts';
import type { Registry } from './registry.ts';
import { notificationOf } from './subscriptions.ts';
import { tapIncoming, tapOutgoing } from './taps.ts';
import { termsOf } from './terms.ts';

/** A transport's end of a connection. */
export interface Peer {
  /** Sends a message that belongs to no request. */
  send(text: string): void;
  readonly sessionId?: string;
  /** Where replicas share the session: records a preference before it is acknowledged. */
  prefer?(preference: Preference): Awaitable<void>;
  /** Where replicas share the session: takes a response or a cancellation that is for none of our requests. */
  forward?(message: JsonObject): void;
}

/** What a legacy client can change about its session. */
export interface Preference {
  logLevel?: LogLevel;
  follow?: string;
  unfollow?: string;
}

/** A server's conversation with one client: a stdio process, an HTTP session, or one sessionless HTTP exchange. */
export class Connection implements Role<Origin> {
  readonly registry: Registry;
  readonly endpoint: Endpoint<Origin>;
  /** What `initialize` agreed. Modern requests never read it. */
  handshake: Terms | undefined;
  /** The URIs that a legacy client has subscribed to. */
  followed: Set<string> | undefined;
  readonly #peer: Peer;
  /** Junk has no revision of its own, so it is answered in that of the last request. */
  #dialect: Dialect = ASSUMED;
  #listening: Set<() => void> | undefined;

  constructor(registry: Registry, peer: Peer) {
    this.registry = registry;
    this.#peer = peer;
    this.endpoint = new Endpoint(this, registry.options);
  }

  get sessionId(): string | undefined {
    return this.#peer.sessionId;
  }

  /** Handles one message or batch, and ends `origin` exactly once, now or later. */
  receive(text: string, origin: Origin): void {
    this.endpoint.receive(text, this.registry.taps.length === 0 ? origin : tapIncoming(this, text, origin));
  }

  /** No more input will come: subscriptions end, and the other requests may finish. */
  endInput(): void {
    this.endSubscriptions();
    this.endpoint.endInput(new Error('The client has closed the connection'));
  }

  /** Cancels every unfinished request. They get `answer` if there is one. */
  close(answer?: RpcError): void {
    this.endpoint.close(new Error(answer?.message ?? 'The client has closed the connection'), answer);
    this.endSubscriptions();
  }

  endSubscriptions(): void {
    for (const end of this.#listening ?? []) end();
  }

  /** Holds `stop` until the subscriptions end. Returns the function that runs it sooner. */
  whileListening(stop: () => void): () => void {
    const end = (): void => {
      if (this.#listening?.delete(end)) stop();
    };
    this.#listening ??= new Set();
    this.#listening.add(end);
    return end;
  }

  /** Opens the legacy session, in which change notices come unasked. */
  agree(terms: Terms): void {
    if (!this.handshake) {
      const stop = this.registry.notices.listen((notice) => {
        if ('list' in notice || this.followed?.has(notice.uri)) this.endpoint.notify(...notificationOf(notice));
      });
      this.whileListening(stop);
    }
    this.handshake = terms;
    this.#dialect = terms.revision;
  }

  prefer(preference: Preference): Awaitable<void> {
    const { logLevel, follow, unfollow } = preference;
    if (logLevel && this.handshake) this.handshake.logLevel = logLevel;
    if (follow) this.followed = (this.followed ?? new Set()).add(follow);
    if (unfollow) this.followed?.delete(unfollow);
    return this.#peer.prefer?.(preference);
  }

  send(text: string): void {
    if (this.registry.taps.length > 0) tapOutgoing(this, text);
    this.#peer.send(text);
  }

  request(call: Call<Origin>): unknown {
    const { refusal, http } = call.arrival.via;
    if (refusal) throw refusal;
    if (Array.isArray(call.params)) throw invalidParams('"params" must be an object');
    const params = (call.params ?? {}) as JsonObject;
    const terms = termsOf(params, http, this.handshake);
    this.#dialect = terms.revision;
    return dispatch(new RequestContext(this, call, params, terms));
  }

  notification(method: string, params: object | undefined): void {
    if (method !== 'notifications/cancelled') return;
    const { requestId, reason } = (params ?? {}) as JsonObject;
    const error = new Error(typeof reason === 'string' ? `Cancelled: ${reason}` : 'Cancelled by the client');
    if (!this.endpoint.calls.cancel(requestId as RequestId, error)) this.stray({ jsonrpc: '2.0', method, params });
  }

  stray(message: JsonObject): void {
    this.#peer.forward?.(message);
  }

  dialect({ http }: Origin): Dialect {
    return (!this.handshake && findRevision(http?.header(VERSION_HEADER))) || this.#dialect;
  }
}
