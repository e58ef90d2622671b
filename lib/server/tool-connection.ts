import { type Awaitable, andThen } from '../jsonrpc/awaitable.ts';
import type { Call } from '../jsonrpc/call.ts';
import type { RpcError } from '../jsonrpc/errors.ts';
import type { JsonObject } from '../jsonrpc/json.ts';
import type { RequestId } from '../jsonrpc/messages.ts';
import { type Answerer, type Dialect, Responder } from '../jsonrpc/responder.ts';
import { invalidParams } from '../protocol/errors.ts';
import { VERSION_HEADER } from '../protocol/headers.ts';
import { ASSUMED, findRevision } from '../protocol/revisions.ts';
import type { LogLevel } from '../protocol/types.ts';
import { Asking, type Enter } from './asking.ts';
import { type Origin, RequestContext, type Terms } from './context.ts';
import { dispatch } from './dispatch.ts';
import type { Registry } from './registry.ts';
import { termsOf } from './terms.ts';

/** A transport's end of a connection. */
export interface Peer {
  /** Sends a message that belongs to no request. */
  send(text: string): void;
  readonly sessionId?: string;
  /** Where there may be many sessions: gives the part of a handshake that one can keep, or throws to refuse it. */
  keep?(terms: Terms): Terms;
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

export const CLOSED = 'The client has closed the connection';

/**
 * A server's conversation with one client: a stdio process, an HTTP session, or one sessionless HTTP exchange.
 * This much only answers. A `Connection` also speaks unasked.
 */
export class ToolConnection implements Answerer<Origin> {
  readonly registry: Registry;
  readonly endpoint: Responder<Origin>;
  /** What `initialize` agreed. Modern requests never read it. */
  handshake: Terms | undefined;
  readonly peer: Peer;
  /** Junk has no revision of its own, so it is answered in that of the last request. */
  #dialect: Dialect = ASSUMED;

  constructor(registry: Registry, peer: Peer, Kind = Responder<Origin>) {
    this.registry = registry;
    this.peer = peer;
    this.endpoint = new Kind(this, registry.options);
  }

  /** Handles one message or batch, and ends `origin` exactly once, now or later. */
  receive(text: string, origin: Origin): void {
    this.endpoint.receive(text, origin);
  }

  /** No more input will come: subscriptions end, and the other requests may finish. */
  endInput?(): void;

  endSubscriptions?(): void;

  /** Cancels every unfinished request. They get `answer` if there is one. */
  close(answer?: RpcError): void {
    this.endpoint.close(new Error(answer?.message ?? CLOSED), answer);
  }

  /** Runs a handler, which here has no way to ask a question. */
  converse<Result extends object>(
    context: RequestContext,
    enter: Enter<Result>,
    _failure?: (error: unknown) => Result,
  ): Awaitable<object> {
    return andThen(enter(context), (outcome) => {
      if (outcome instanceof Asking) throw new TypeError('A tool that asks questions needs createServer');
      return outcome;
    });
  }

  agree(terms: Terms): void {
    this.handshake = terms;
    this.#dialect = terms.revision;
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
    if (!this.endpoint.calls.cancel(requestId as RequestId, error))
      this.peer.forward?.({ jsonrpc: '2.0', method, params });
  }

  dialect({ http }: Origin): Dialect {
    return (!this.handshake && findRevision(http?.header(VERSION_HEADER))) || this.#dialect;
  }
}
