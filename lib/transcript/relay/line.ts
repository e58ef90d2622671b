import { METHOD_NOT_FOUND, messageOf, RpcError } from '../../jsonrpc/errors.ts';
import { isObject, type JsonObject } from '../../jsonrpc/json.ts';
import { encodeError, encodeRequest, type RequestId } from '../../jsonrpc/messages.ts';
import {
  HEADER_MISMATCH,
  MISSING_CAPABILITY,
  Refusal,
  UNAVAILABLE,
  UNSUPPORTED_VERSION,
} from '../../protocol/errors.ts';
import { ASSUMED, findRevision } from '../../protocol/revisions.ts';
import type { Connection } from '../../server/connection.ts';
import type { Origin } from '../../server/context.ts';
import { declaredVersion, isResponse, messagesOf } from '../format.ts';
import { routeOf } from '../routes.ts';
import { tryJson } from '../values.ts';
import type { DialNow, Wire, WireListener } from '../wires/wire.ts';

/** How long junk waits for an error, which many servers do not send. */
const JUNK_MS = 1000;

/** A message or a batch that is owed an answer. */
interface Waiting {
  client: Connection;
  origin: Origin;
  first: JsonObject;
  routes: string[];
  unanswered: number;
  /** Its answer may be an error with no id. */
  isDoubtful: boolean;
  timer?: ReturnType<typeof setTimeout>;
}

/** One wire, and the way back for each request on it. */
export class Line implements WireListener {
  readonly owner: Connection | undefined;
  death: RpcError | undefined;
  readonly #waiting = new Set<Waiting>();
  readonly #routes = new Map<string, Waiting>();
  readonly #onEnd: () => void;
  readonly #wire: Wire;

  constructor(dial: DialNow, owner: Connection | undefined, onEnd: () => void) {
    this.owner = owner;
    this.#onEnd = onEnd;
    this.#wire = dial(this);
  }

  isFree(routes: string[]): boolean {
    return !routes.some((route) => this.#routes.has(route));
  }

  await(waiting: Waiting): void {
    this.#waiting.add(waiting);
    for (const route of waiting.routes) this.#routes.set(route, waiting);
    if (waiting.unanswered === 0) waiting.timer = setTimeout(() => this.#end(waiting), JUNK_MS);
  }

  send(text: string): void {
    this.#wire.send(text);
  }

  /** Stops waiting for a request that `client` has cancelled. Says whether it was on this line. */
  forget(route: string, client: Connection): boolean {
    const waiting = this.#routes.get(route);
    if (waiting?.client === client) this.#end(waiting);
    return waiting?.client === client;
  }

  /** Cancels the requests of a client that has left, or those of them that have this method. */
  cancel(client: Connection, method?: string): void {
    for (const waiting of this.#waiting) {
      if (waiting.client !== client || (method && waiting.first.method !== method)) continue;
      this.#end(waiting);
      const { id: requestId } = waiting.first;
      if (requestId !== undefined) this.send(encodeRequest('notifications/cancelled', { requestId }));
    }
  }

  message(text: string): void {
    const messages = messagesOf({ message: tryJson(text) });
    const [first] = messages;
    if (!first) return;
    const addressee = messages.map((message) => this.#routes.get(routeOf(message) ?? '')).find(Boolean);
    if (!isResponse(first)) {
      // What names no request goes with the last one, but only in a session, where it cannot be another client's.
      const soleClient = this.owner !== undefined || this.#waiting.size === 1;
      const waiting = addressee ?? (soleClient && !routeOf(first) ? [...this.#waiting].at(-1) : undefined);
      if (waiting) waiting.origin.send(text);
      else this.owner?.send(text);
      return;
    }
    const waiting =
      addressee ?? ((first.id ?? null) === null ? [...this.#waiting].find((each) => each.isDoubtful) : undefined);
    if (!waiting) return;
    if (waiting.first.method === 'initialize' && isObject(first.result)) {
      const revision = findRevision(first.result.protocolVersion) ?? ASSUMED;
      waiting.client.handshake = { revision, info: undefined, capabilities: {}, logLevel: undefined };
    }
    waiting.unanswered -= addressee ? messages.length : Infinity;
    if (waiting.unanswered > 0) waiting.origin.send(text);
    else this.#end(waiting, text, messages.length === 1 ? errorOf(first, waiting.first) : undefined);
  }

  unanswered(): void {}

  closed(reason: Error): void {
    // With a 404, a client starts a new session, and takes a server that left at its probe for a legacy one.
    this.death ??= new Refusal(404, UNAVAILABLE, messageOf(reason));
    this.#onEnd();
    for (const waiting of this.#waiting) {
      const error =
        waiting.first.method === 'server/discover' ? this.death : new Refusal(502, UNAVAILABLE, messageOf(reason));
      this.#end(waiting, encodeError(waiting.first.id as RequestId, error), error);
    }
  }

  async close(): Promise<void> {
    await this.#wire.close();
    this.#onEnd();
  }

  #end(waiting: Waiting, text?: string, error?: RpcError): void {
    clearTimeout(waiting.timer);
    this.#waiting.delete(waiting);
    for (const route of waiting.routes) this.#routes.delete(route);
    waiting.origin.end(text, error);
  }
}

/** The error in an answer, with the status that HTTP gives it. */
function errorOf({ error }: JsonObject, request: JsonObject): RpcError | undefined {
  if (!isObject(error)) return undefined;
  const code = error.code as number;
  if (declaredVersion(request) === undefined) return new RpcError(code, '');
  if (code === METHOD_NOT_FOUND) return new Refusal(404, code, '');
  return new Refusal([HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION].includes(code) ? 400 : 200, code, '');
}
