import { INTERNAL_ERROR, messageOf, RemoteError, type RpcError } from './errors.ts';
import type { JsonObject } from './json.ts';
import { encodeRequest, type RequestId } from './messages.ts';
import { type Answerer, type EndpointLimits, Responder } from './responder.ts';
import type { Reply } from './transport.ts';

/** What an endpoint needs from the program that it speaks for. */
export interface Role<Via extends Reply = Reply> extends Answerer<Via> {
  /** Sends a message that belongs to no incoming request. */
  send(text: string): void;
  /** Sees each response that matches no request of ours. */
  stray?(response: JsonObject): void;
}

interface Outgoing {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** One end of a JSON-RPC 2.0 conversation, for either role: it answers, and it asks. */
export class Endpoint<Via extends Reply = Reply> extends Responder<Via> {
  readonly #role: Role<Via>;
  #outgoing: Map<RequestId, Outgoing> | undefined;
  #lastId = 0;
  #deaf: Error | undefined;

  constructor(role: Role<Via>, limits?: EndpointLimits) {
    super(role, limits);
    this.#role = role;
  }

  /** Sends a request and waits for its answer. `route` may carry it another way, and is told its id. */
  request(
    method: string,
    params?: unknown,
    route?: (text: string, id: RequestId) => void,
    id: RequestId = ++this.#lastId,
  ): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#deaf) throw this.#deaf;
      const text = encodeRequest(method, params, id);
      this.#outgoing ??= new Map();
      this.#outgoing.set(id, { resolve, reject });
      try {
        if (route) route(text, id);
        else this.#role.send(text);
      } catch (error) {
        this.abandon(id, error);
      }
    });
  }

  notify(method: string, params?: unknown): void {
    this.#role.send(encodeRequest(method, params));
  }

  /** Stops waiting for the answer to a request of ours, which fails with `error`. Says whether it was waiting. */
  abandon(id: RequestId, error: unknown): boolean {
    const outgoing = this.#take(id);
    outgoing?.reject(error);
    return outgoing !== undefined;
  }

  /** Nothing more will arrive: our own requests fail, while the peer's may still finish. */
  endInput(reason: Error): void {
    this.#deaf ??= reason;
    for (const id of this.#outgoing?.keys() ?? []) this.abandon(id, reason);
  }

  override close(reason: Error, answer?: RpcError): void {
    super.close(reason, answer);
    this.endInput(reason);
  }

  protected override settle(response: JsonObject, fault?: Error): void {
    const outgoing = this.#take(response.id);
    const error = response.error as JsonObject | null | undefined;
    if (fault) outgoing?.reject(fault);
    else if (!outgoing) this.#role.stray?.(response);
    else if (error === undefined || error === null) outgoing.resolve(response.result);
    else {
      const code = typeof error.code === 'number' ? error.code : INTERNAL_ERROR;
      outgoing.reject(new RemoteError(code, messageOf(error), error.data));
    }
  }

  #take(id: unknown): Outgoing | undefined {
    const outgoing = this.#outgoing?.get(id as RequestId);
    this.#outgoing?.delete(id as RequestId);
    return outgoing;
  }
}
