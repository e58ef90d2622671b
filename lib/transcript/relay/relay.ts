// A server whose answers come from a wire. It lets a command be served on HTTP, under the same rules as any server.
import { INVALID_REQUEST, RpcError } from '../../jsonrpc/errors.ts';
import { isObject } from '../../jsonrpc/json.ts';
import { Connection, type Peer } from '../../server/connection.ts';
import type { Origin } from '../../server/context.ts';
import { Registry } from '../../server/registry.ts';
import { Server } from '../../server/server.ts';
import { VERSION } from '../../version.ts';
import { isRequest, isResponse, messagesOf, paramsOf } from '../format.ts';
import { idRoute, routesTo } from '../routes.ts';
import { oneLine, tryJson } from '../values.ts';
import type { DialNow } from '../wires/wire.ts';
import { Line } from './line.ts';

/** Wires that sessionless requests share. A further one is opened only where an id is in use on each of the others. */
const MAX_SHARED_WIRES = 16;
const INFO = { name: 'plainwire', version: VERSION };
const TAKEN = 'Invalid request: its id or its progress token is in use. Choose another';

/** Passes every message on as it is. Each legacy session has a wire of its own. */
export class Relay extends Server {
  readonly #registry = new Registry(INFO);
  readonly #dial: DialNow;
  readonly #lines = new Set<Line>();

  constructor(dial: DialNow) {
    super(INFO);
    this.#dial = dial;
  }

  override connect(peer: Peer): Connection {
    return new RelayedConnection(this.#registry, peer, this);
  }

  /** A new line for `owner` alone, or else a shared one on which none of `routes` is taken. */
  lineFor(routes: string[], owner?: Connection): Line | undefined {
    const shared = [...this.#lines].filter((line) => !line.owner);
    const free = owner ? undefined : shared.find((line) => line.isFree(routes));
    if (free || (!owner && shared.length === MAX_SHARED_WIRES)) return free;
    const line = new Line(this.#dial, owner, () => this.#lines.delete(line));
    this.#lines.add(line);
    return line;
  }

  /** Closes every wire. */
  async close(): Promise<void> {
    await Promise.all([...this.#lines].map((line) => line.close()));
  }
}

class RelayedConnection extends Connection {
  readonly #relay: Relay;
  #own: Line | undefined;
  readonly #used = new Set<Line>();

  constructor(registry: Registry, peer: Peer, relay: Relay) {
    super(registry, peer);
    this.#relay = relay;
  }

  override receive(text: string, origin: Origin): void {
    const parsed = tryJson(text);
    const messages = messagesOf({ message: parsed });
    const [first = {}] = messages;
    const requests = messages.filter(isRequest);
    const routes = requests.flatMap(routesTo);
    if (first.method === 'initialize') this.#own ??= this.#relay.lineFor(routes, this);
    const cancelled = first.method === 'notifications/cancelled' && idRoute(paramsOf(first).requestId);
    const running = cancelled && [...this.#used].find((line) => line.forget(cancelled, this));
    const line = running || this.#own || this.#relay.lineFor(routes);
    const refusal = origin.refusal ?? (line?.isFree(routes) ? line.death : new RpcError(INVALID_REQUEST, TAKEN));
    if (!line || refusal) {
      if (requests.length > 0) this.endpoint.refuse(refusal as RpcError, origin, first.id);
      else origin.end();
      return;
    }

    const isWellFormed = (message: unknown) =>
      isObject(message) && (isResponse(message) || (typeof message.method === 'string' && message.id !== null));
    const isJunk = messages.length === 0 || ![parsed].flat().every(isWellFormed);
    const isAnswered = requests.length > 0 || isJunk;
    const isDoubtful = isJunk || Array.isArray(parsed);
    if (isAnswered) line.expect({ client: this, origin, first, routes, unanswered: requests.length, isDoubtful });
    this.#used.add(line);
    line.send(oneLine(text));
    if (!isAnswered) origin.end();
  }

  override endSubscriptions(): void {
    for (const line of this.#used) line.cancel(this, 'subscriptions/listen');
  }

  override close(): void {
    for (const line of this.#used) line.cancel(this);
    this.#own?.close();
  }
}
