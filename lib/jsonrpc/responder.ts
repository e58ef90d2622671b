import { type Arrival, Call } from './call.ts';
import { INVALID_REQUEST, messageOf, PARSE_ERROR, RpcError } from './errors.ts';
import { DEFAULT_MAX_DEPTH, isObject, JsonLimitError, type JsonObject, readJson } from './json.ts';
import { encodeError, isRequestId, type RequestId } from './messages.ts';
import { Scheduler } from './scheduler.ts';
import { batchReply, type Reply } from './transport.ts';

/** What a responder needs from the program that it answers for. */
export interface Answerer<Via extends Reply = Reply> {
  /** Returns the result or a promise of it, or throws. */
  request(call: Call<Via>): unknown;
  /** Must not throw, since a notification has no way to carry an error back. */
  notification?(method: string, params: object | undefined): void;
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

const JSON_RPC: Dialect = { batches: true, unreadableId: null };

/** The half of an endpoint that answers. It does no I/O: text comes in and text goes out. */
export class Responder<Via extends Reply = Reply> {
  readonly calls: Scheduler<Via>;
  readonly #role: Answerer<Via>;
  readonly #limits: EndpointLimits;

  constructor(role: Answerer<Via>, limits: EndpointLimits = {}) {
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

  /** Ends the conversation. The peer's unfinished requests are cancelled, and get `answer` if there is one. */
  close(reason: Error, answer?: RpcError): void {
    this.calls.cancelAll(reason, answer);
  }

  /** Takes a response, with the `fault` that keeps it from being read. Having asked nothing, a responder drops it. */
  protected settle?(response: JsonObject, fault?: Error): void;

  #dialect(via: Via): Dialect {
    return this.#role.dialect?.(via) ?? JSON_RPC;
  }

  #unreadable(error: unknown, via: Via): void {
    if (!(error instanceof JsonLimitError)) {
      this.refuse(new RpcError(PARSE_ERROR, `Parse error: ${messageOf(error)}`), via);
    } else if (isResponse(error.value)) {
      this.settle?.(error.value, error);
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
      this.settle?.(message);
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
}

/** A response is never answered, however malformed, or two peers could trade errors for ever. */
const isResponse = (message: unknown): message is JsonObject =>
  isObject(message) && message.method === undefined && ('result' in message || 'error' in message);

function requestFault(message: unknown): string | undefined {
  if (!isObject(message)) return 'a message must be an object';
  if (message.jsonrpc !== '2.0') return '"jsonrpc" must be "2.0"';
  if (typeof message.method !== 'string') return '"method" must be a string';
  if (message.id !== undefined && !isRequestId(message.id)) return '"id" must be a string or an integer';
  if (message.params !== undefined && typeof message.params !== 'object') return '"params" must be an object or array';
  return undefined;
}

const invalid = (fault: string): RpcError => new RpcError(INVALID_REQUEST, `Invalid request: ${fault}`);
