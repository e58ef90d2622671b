import { type Arrival, Call } from './call.ts';
import { INTERNAL_ERROR, INVALID_REQUEST, messageOf, PARSE_ERROR, RemoteError, RpcError } from './errors.ts';
import { DEFAULT_MAX_DEPTH, isObject, JsonLimitError, type JsonObject, readJson } from './json.ts';
import { encodeError, encodeRequest, isRequestId, type RequestId } from './messages.ts';
import { Scheduler } from './scheduler.ts';
import { batchReply, type Reply } from './transport.ts';

/** What an endpoint needs from the program that it speaks for. */
export interface Role<Via extends Reply = Reply> {
  /** Sends a message that belongs to no incoming request. */
  send(text: string): void;
  /** Returns the result or a promise of it, or throws. */
  request(call: Call<Via>): unknown;
  /** Must not throw, since a notification has no way to carry an error back. */
  notification?(method: string, params: object | undefined): void;
  /** Sees each response that matches no request of ours. */
  stray?(response: JsonObject): void;
  /** Where the protocol on top departs from JSON-RPC 2.0. */
  dialect?(via: Via): Dialect;
}

export interface Dialect {
  batches: boolean;
  /** The id of the error for a message whose own id cannot be read. */
  unreadableId: null | undefined;
}

export interface EndpointLimits {
  /** Levels of nesting in a message. Default 256. */
  maxDepth?: number;
  /** Messages in a batch. Default 100. */
  maxBatch?: number;
  /** Requests that run at once; further ones wait their turn. Default 1,024. */
  maxConcurrent?: number;
}

interface Outgoing {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const JSON_RPC: Dialect = { batches: true, unreadableId: null };

/** One end of a JSON-RPC 2.0 conversation, for either role. It does no I/O: text comes in and text goes out. */
export class Endpoint<Via extends Reply = Reply> {
  readonly calls: Scheduler<Via>;
  readonly #role: Role<Via>;
  readonly #limits: EndpointLimits;
  #outgoing: Map<RequestId, Outgoing> | undefined;
  #lastId = 0;
  #deaf: Error | undefined;

  constructor(role: Role<Via>, limits: EndpointLimits = {}) {
    this.#role = role;
    this.#limits = limits;
    this.calls = new Scheduler(role, limits.maxConcurrent ?? 1024);
  }

  /** Handles one message or batch, and ends `via` exactly once, now or later. */
  receive(text: string, via: Via): void {
    let json: ReturnType<typeof readJson>;
    try {
      json = readJson(text, this.#limits.maxDepth ?? DEFAULT_MAX_DEPTH);
    } catch (error) {
      this.#unreadable(error, via);
      return;
    }
    const { value, hasBigInts } = json;
    const arrival = { via, reply: via, text, length: text.length, hasBigInts };
    if (Array.isArray(value)) this.#batch(value, arrival);
    else this.#message(value, arrival);
  }

  /** Answers input that never became a request, such as a line over the size limit. */
  refuse(error: RpcError, via: Via, id?: unknown, reply: Reply = via): void {
    reply.end(encodeError(isRequestId(id) ? id : this.#dialect(via).unreadableId, error), error);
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

  /** Ends the conversation. The peer's unfinished requests are cancelled, and get `answer` if there is one. */
  close(reason: Error, answer?: RpcError): void {
    this.calls.cancelAll(reason, answer);
    this.endInput(reason);
  }

  #dialect(via: Via): Dialect {
    return this.#role.dialect?.(via) ?? JSON_RPC;
  }

  #take(id: unknown): Outgoing | undefined {
    const outgoing = this.#outgoing?.get(id as RequestId);
    this.#outgoing?.delete(id as RequestId);
    return outgoing;
  }

  #unreadable(error: unknown, via: Via): void {
    if (!(error instanceof JsonLimitError)) {
      this.refuse(new RpcError(PARSE_ERROR, `Parse error: ${messageOf(error)}`), via);
    } else if (isResponse(error.value)) {
      this.#take(error.value.id)?.reject(error);
      via.end();
    } else this.refuse(new RpcError(INVALID_REQUEST, error.message), via, (error.value as JsonObject | undefined)?.id);
  }

  #batch(messages: unknown[], { via, text, length, hasBigInts }: Arrival<Via>): void {
    const { maxBatch = 100 } = this.#limits;
    if (!this.#dialect(via).batches) {
      this.refuse(invalid('this protocol revision has no batches, so send each message by itself'), via);
    } else if (messages.length === 0 || messages.length > maxBatch) {
      this.refuse(invalid(`a batch holds 1 to ${maxBatch} messages`), via);
    } else {
      const share = Math.ceil(length / messages.length);
      const arrival = { via, reply: batchReply(via, messages.length), text, length: share, hasBigInts };
      for (const message of messages) this.#message(message, arrival);
    }
  }

  #message(message: unknown, arrival: Arrival<Via>): void {
    if (isResponse(message)) {
      this.#response(message);
      arrival.reply.end();
      return;
    }
    const fault = requestFault(message);
    if (fault) {
      this.refuse(invalid(fault), arrival.via, (message as JsonObject | null)?.id, arrival.reply);
      return;
    }
    const { id, method, params } = message as { id?: RequestId; method: string; params?: object | null };
    if (id === undefined) {
      this.#role.notification?.(method, params ?? undefined);
      arrival.reply.end();
    } else this.calls.add(new Call(id, method, params ?? undefined, arrival));
  }

  #response(response: JsonObject): void {
    const outgoing = this.#take(response.id);
    const error = response.error as JsonObject | null | undefined;
    if (!outgoing) this.#role.stray?.(response);
    else if (error === undefined || error === null) outgoing.resolve(response.result);
    else {
      const code = typeof error.code === 'number' ? error.code : INTERNAL_ERROR;
      outgoing.reject(new RemoteError(code, messageOf(error), error.data));
    }
  }
}

/** A response is never answered, however malformed, or two peers could trade errors for ever. */
function isResponse(message: unknown): message is JsonObject {
  return isObject(message) && message.method === undefined && ('result' in message || 'error' in message);
}

function requestFault(message: unknown): string | undefined {
  if (!isObject(message)) return 'a message must be an object';
  if (message.jsonrpc !== '2.0') return '"jsonrpc" must be "2.0"';
  if (typeof message.method !== 'string') return '"method" must be a string';
  if (message.id !== undefined && !isRequestId(message.id)) return '"id" must be a string or an integer';
  if (message.params !== undefined && typeof message.params !== 'object') return '"params" must be an object or array';
  return undefined;
}

function invalid(fault: string): RpcError {
  return new RpcError(INVALID_REQUEST, `Invalid request: ${fault}`);
}
