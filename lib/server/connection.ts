import type { Awaitable } from '../jsonrpc/awaitable.ts';
import { Endpoint, type Role } from '../jsonrpc/endpoint.ts';
import type { RpcError } from '../jsonrpc/errors.ts';
import type { JsonObject } from '../jsonrpc/json.ts';
import type { Responder } from '../jsonrpc/responder.ts';
import { converse, type Enter } from './asking.ts';
import type { Caller, Origin, RequestContext, Terms } from './context.ts';
import { atExpiry } from './globals.ts';
import { notificationOf } from './notices.ts';
import type { Registry } from './registry.ts';
import { CLOSED, type Peer, ToolConnection } from './tool-connection.ts';

/** The context of a request that only a `Server` takes. */
export type ServerContext = RequestContext & { connection: Connection };

/** A conversation in which the server also asks questions and tells of changes. */
export class Connection extends ToolConnection implements Role<Origin> {
  declare readonly endpoint: Endpoint<Origin>;
  /** The URIs that a legacy client has subscribed to. */
  followed: Set<string> | undefined;
  #listening: Set<() => void> | undefined;

  constructor(registry: Registry, peer: Peer) {
    super(registry, peer, Endpoint as typeof Responder<Origin>);
  }

  override receive(text: string, origin: Origin): void {
    super.receive(text, this.registry.taps?.incoming(this, text, origin) ?? origin);
  }

  override endInput(): void {
    this.endSubscriptions();
    this.endpoint.endInput(new Error(CLOSED));
  }

  override close(answer?: RpcError): void {
    super.close(answer);
    this.endSubscriptions();
  }

  override endSubscriptions(): void {
    for (const end of this.#listening ?? []) end();
  }

  /** Holds `stop` until the subscriptions end or `caller`'s credential does. Returns the function that runs it sooner. */
  whileListening(stop: () => void, caller?: Caller): () => void {
    const end = (): void => {
      if (expiry) clearTimeout(expiry);
      if (this.#listening?.delete(end)) stop();
    };
    const expiry = atExpiry(caller, end);
    this.#listening ??= new Set();
    this.#listening.add(end);
    return end;
  }

  override converse<Result extends object>(
    context: RequestContext,
    enter: Enter<Result>,
    failure?: (error: unknown) => Result,
  ): Awaitable<object> {
    return converse(context, enter, failure);
  }

  /** Opens the legacy session, in which change notices come unasked. */
  override agree(terms: Terms): void {
    const { notices } = this.registry;
    if (notices && !this.handshake) {
      const stop = notices.listen((notice) => {
        if ('list' in notice || this.followed?.has(notice.uri)) this.endpoint.notify(...notificationOf(notice));
      });
      this.whileListening(stop);
    }
    super.agree(terms);
  }

  send(text: string): void {
    this.registry.taps?.outgoing(this, text);
    this.peer.send(text);
  }

  stray(message: JsonObject): void {
    this.peer.forward?.(message);
  }
}
