import type { Call } from '../jsonrpc/call.ts';
import type { RpcError } from '../jsonrpc/errors.ts';
import type { JsonObject } from '../jsonrpc/json.ts';
import { isRequestId } from '../jsonrpc/messages.ts';
import type { Reply } from '../jsonrpc/transport.ts';
import type { HttpHead } from '../protocol/headers.ts';
import { type Revision, withoutLaterFields } from '../protocol/revisions.ts';
import { type ClientCapabilities, type Implementation, LOG_LEVELS, type LogLevel } from '../protocol/types.ts';
import { requireGlobal } from './globals.ts';
import type { Question } from './questions.ts';
import type { ToolConnection } from './tool-connection.ts';

/** Someone whose identity an authenticator has established. */
export interface Caller {
  /** Stable and unique. Sessions, tasks and request state belong to it. */
  id: string;
  scopes: readonly string[];
  claims?: JsonObject;
  /** When the credential runs out, in milliseconds since 1970. Streams of change notices end then. */
  expiresAt?: number;
}

export interface ClientDetails {
  info: Implementation | undefined;
  capabilities: ClientCapabilities;
}

/** What a handler knows of its request, and can do while it runs. Its functions work when destructured. */
export interface Context {
  /** Aborts when the client cancels or goes away. */
  readonly signal: AbortSignal;
  /** Whether the request is over, as when the client has cancelled it. Far cheaper than `signal`. */
  readonly ended: boolean;
  /** Absent on stdio, on an open server, and behind a shared token, which identifies nobody. */
  readonly caller: Caller | undefined;
  /** The id of the HTTP session or of the stdio connection. Absent where the request stands alone. */
  readonly sessionId: string | undefined;
  /** The HTTP request, without its `authorization` header where that was meant for this server. */
  readonly http: HttpHead | undefined;
  readonly client: ClientDetails;
  /** The request's `_meta`, such as its trace context. */
  readonly meta: JsonObject;
  /** What the handler passed to `ask` when it last returned. */
  readonly state: unknown;
  /** Reports progress, if the client asked for it. A value that does not rise is dropped. */
  readonly progress: (progress: number, total?: number, message?: string) => void;
  /** Sends a log message, if the client wants that level. */
  readonly log: (level: LogLevel, data: unknown, logger?: string) => void;
  /** The client's checked answer, or nothing where the handler has yet to return the question. */
  readonly answer: <Answer>(question: Question<Answer>) => Answer | undefined;
}

/** The way back for a message, with what the transport knows of where it came from. */
export interface Origin extends Reply {
  readonly http?: HttpHead;
  readonly caller?: Caller;
  /** The client takes the answer alone, with nothing before it. */
  readonly answerOnly?: boolean;
  /** The answer to any request in the message. Notifications and responses still pass. */
  readonly refusal?: RpcError;
}

/** What to do about `answerOnly`. */
export const NEEDS_STREAM = 'needs Accept: text/event-stream over HTTP, or the send option of textHandler';

/** The terms of one request, from its `_meta` or from the handshake before it. */
export interface Terms extends ClientDetails {
  revision: Revision;
  /** The least severe level that the client wants. Absent where it wants no log messages. */
  logLevel: LogLevel | undefined;
}

export class RequestContext implements Context {
  readonly connection: ToolConnection;
  readonly call: Call<Origin>;
  readonly params: JsonObject;
  readonly terms: Terms;
  state: unknown;
  answers: JsonObject | undefined;
  #progress = -Infinity;

  constructor(connection: ToolConnection, call: Call<Origin>, params: JsonObject, terms: Terms) {
    this.connection = connection;
    this.call = call;
    this.params = params;
    this.terms = terms;
  }

  get signal(): AbortSignal {
    requireGlobal('context.signal', 'AbortController');
    return this.call.signal;
  }

  get ended(): boolean {
    return this.call.ended;
  }

  get caller(): Caller | undefined {
    return this.call.arrival.via.caller;
  }

  get sessionId(): string | undefined {
    return this.connection.peer.sessionId;
  }

  get http(): HttpHead | undefined {
    return this.call.arrival.via.http;
  }

  get client(): ClientDetails {
    return { info: this.terms.info, capabilities: this.terms.capabilities };
  }

  get meta(): JsonObject {
    return (this.params._meta ?? {}) as JsonObject;
  }

  get progress(): Context['progress'] {
    return (progress, total, message) => {
      const { progressToken } = this.meta;
      if (!isRequestId(progressToken) || !Number.isFinite(progress) || progress <= this.#progress) return;
      this.#progress = progress;
      const params = { progressToken, progress, total: Number.isFinite(total) ? total : undefined, message };
      this.call.notify('notifications/progress', withoutLaterFields('progress', params, this.terms.revision));
    };
  }

  get log(): Context['log'] {
    return (level, data, logger) => {
      if (!LOG_LEVELS.includes(level)) throw new TypeError(`log takes a level first: ${LOG_LEVELS.join(', ')}`);
      const wanted = this.terms.logLevel;
      if (!wanted || LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(wanted)) return;
      this.call.notify('notifications/message', {
        level,
        logger,
        data: data instanceof Error ? `${data}` : (data ?? null),
      });
    };
  }

  get answer(): Context['answer'] {
    return (question) => question.answerIn(this.answers);
  }
}
