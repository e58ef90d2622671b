// Streamable HTTP for both eras, written once over method, headers and body.
import { type Awaitable, isPromise } from '../../jsonrpc/awaitable.ts';
import { PARSE_ERROR, RpcError } from '../../jsonrpc/errors.ts';
import { REFUSED, Refusal, UNAVAILABLE } from '../../protocol/errors.ts';
import { SESSION_HEADER, VERSION_HEADER } from '../../protocol/headers.ts';
import { findRevision } from '../../protocol/revisions.ts';
import type { Caller } from '../../server/context.ts';
import { backgroundTimer } from '../../server/globals.ts';
import { checkLimits } from '../../server/limits.ts';
import type { Server } from '../../server/server.ts';
import { unsupportedVersion } from '../../server/terms.ts';
import { type Authenticator, sharedToken } from './authenticator.ts';
import {
  type BodyFault,
  type Exchange,
  type HttpAnswer,
  type HttpHeaders,
  pathOf,
  refusal,
  unavailable,
} from './exchange.ts';
import { Guard } from './guard.ts';
import type { HttpOptions } from './options.ts';
import { PostReply } from './reply.ts';
import { Session, type SessionLimits, Sessions } from './sessions.ts';
import { EventResponse, type Sink } from './streams.ts';

/** A store that replicas share brings a session table of its own. */
export interface SharesSessions {
  sessions(server: Server, limits: SessionLimits): Sessions;
}

export class HttpRules {
  readonly auth: Authenticator | undefined;
  readonly sessions: Sessions;
  readonly keepAliveMs: number;
  readonly #server: Server;
  readonly #guard: Guard;
  readonly #path: string | undefined;
  readonly #routes: Map<string, unknown>;
  readonly #maxBodyBytes: number;
  readonly #maxInFlight: number;
  readonly #sessionIdleMs: number;
  readonly #waiting = new Set<PostReply>();
  #getStreams = 0;
  #stopping = false;

  constructor(server: Server, options: HttpOptions) {
    const { token, allowedHosts = [], allowedOrigins = [], maxSessions = 10_000, sessionIdleMs = 1_800_000 } = options;
    const { path, maxBodyBytes = 8 * 1024 * 1024, maxInFlight = 10_000, keepAliveMs = 15_000 } = options;
    const limits = { maxSessions, sessionIdleMs };
    checkLimits({ ...limits, maxBodyBytes, maxInFlight, keepAliveMs });
    if (path !== undefined && path[0] !== '/') throw new TypeError(`The path needs a leading slash: /${path}`);
    this.auth = options.auth ?? (token === undefined ? undefined : sharedToken(token));
    this.sessions =
      (server.store as Partial<SharesSessions>).sessions?.(server, limits) ?? new Sessions(server, limits);
    this.keepAliveMs = keepAliveMs;
    this.#server = server;
    this.#sessionIdleMs = sessionIdleMs;
    this.#guard = new Guard([...allowedHosts, ...(this.auth?.hosts ?? [])], allowedOrigins);
    this.#path = path;
    this.#routes = new Map(Object.entries(options.routes ?? {}));
    this.#maxBodyBytes = maxBodyBytes;
    this.#maxInFlight = maxInFlight;
  }

  handle(exchange: Exchange): void {
    const early = this.#guard.check(exchange) ?? this.#route(exchange);
    if (early) this.answer(exchange, early);
    else if (!this.auth) this.#admitted(exchange, undefined);
    else {
      this.#attempt(
        exchange,
        () => this.auth?.authenticate(exchange),
        (verdict) => {
          if (verdict && 'status' in verdict) this.answer(exchange, verdict);
          else this.#admitted(exchange, verdict);
        },
      );
    }
  }

  answer(exchange: Exchange, { status, headers, body }: HttpAnswer): void {
    const all: HttpHeaders = body === undefined ? {} : { 'content-type': 'application/json' };
    exchange.respond(status, Object.assign(all, headers, this.#guard.cors(exchange)), body);
  }

  openEvents(exchange: Exchange, headers?: HttpHeaders): EventResponse {
    return new EventResponse(exchange, { ...headers, ...this.#guard.cors(exchange) }, this.keepAliveMs);
  }

  finished(reply: PostReply): void {
    if (this.#waiting.size > 0) this.#waiting.delete(reply);
  }

  /** Starts a shutdown: ends the streams that would never end by themselves, and lets requests finish. */
  endStreams(): void {
    this.#stopping = true;
    this.sessions.endStandaloneStreams();
    for (const { session } of this.#waiting) session.connection.endSubscriptions();
  }

  /** Cancels whatever is still running, with an error to its caller. */
  close(): void {
    const answer = new RpcError(UNAVAILABLE, 'The server shut down before the request had finished');
    for (const { session } of this.#waiting) session.connection.close(answer);
    this.sessions.close(answer);
  }

  #route(exchange: Exchange): HttpAnswer | undefined {
    const path = pathOf(exchange);
    if (exchange.method === 'GET' && this.#routes.has(path)) {
      return { status: 200, body: JSON.stringify(this.#routes.get(path)) };
    }
    if (path === this.#path) return undefined;
    const metadata = this.auth?.route?.(exchange);
    if (metadata || this.#path === undefined || path === `${this.#path}/`) return metadata;
    return refusal(404, `There is nothing here. The MCP endpoint is ${this.#path}`);
  }

  #admitted(exchange: Exchange, caller: Caller | undefined): void {
    const { method } = exchange;
    const version = exchange.header(VERSION_HEADER);
    const revision = findRevision(version);
    const id = revision?.era === 'modern' ? undefined : exchange.header(SESSION_HEADER);
    // A client with no session yet may send the header empty.
    if (!id) {
      if (method === 'POST')
        this.#post(exchange, new Session(this.#server, caller?.id), caller, revision?.era === 'modern');
      else this.answer(exchange, refusal(405, 'POST a JSON-RPC message, or name a session', { allow: 'POST' }));
    } else if (version !== undefined && !revision) {
      this.answer(exchange, refusal(400, unsupportedVersion(version).message));
    } else {
      this.#attempt(
        exchange,
        () => this.sessions.find(id, caller?.id),
        (session) => {
          if (!session) this.answer(exchange, refusal(404, 'Unknown session. Send initialize with no session id'));
          else if (method === 'POST') this.#post(exchange, session, caller, false);
          else if (method === 'GET') this.#get(exchange, session, caller);
          else if (method === 'DELETE') this.#delete(exchange, session);
          else this.answer(exchange, refusal(405, 'Use POST, GET or DELETE', { allow: 'GET, POST, DELETE' }));
        },
      );
    }
  }

  #post(exchange: Exchange, session: Session, caller: Caller | undefined, isModern: boolean): void {
    // A page can post other types without asking first, so this also stops cross-site requests.
    if (!/^application\/json\s*(;|$)/i.test(exchange.header('content-type') ?? '')) {
      this.answer(exchange, refusal(415, 'Send the message with Content-Type: application/json'));
      return;
    }
    exchange.read(this.#maxBodyBytes, (text, fault) => {
      const reply = new PostReply(this, exchange, session, caller);
      const { connection } = session;
      if (text === undefined) {
        connection.endpoint.refuse(this.#bodyError(fault as BodyFault), reply);
        return;
      }
      if (this.#isFull()) reply.refusal = new Refusal(503, UNAVAILABLE, this.#fullMessage());
      connection.receive(text, reply);
      if (reply.ended) return;
      this.#waiting.add(reply);
      // Only in the modern era does dropping the stream cancel the request.
      reply.wait(() => (isModern ? connection.close() : reply.expireUnclaimed(this.#sessionIdleMs)));
      if (isModern) atExpiry(exchange, caller, () => connection.endSubscriptions());
      if (this.#stopping) connection.endSubscriptions();
    });
  }

  #get(exchange: Exchange, session: Session, caller: Caller | undefined): void {
    if (this.#isFull()) {
      this.answer(exchange, unavailable(this.#fullMessage()));
      return;
    }
    if (this.#stopping) {
      // Clients come back after a stream ends, but not after a refusal.
      this.openEvents(exchange).end();
      return;
    }
    let events: EventResponse | undefined;
    let isRefused = false;
    const sink: Sink = {
      write: (text) => {
        if (!isRefused) events ??= this.openEvents(exchange);
        events?.write(text);
      },
      // A stream that ends before it opens has nothing more to say, and 204 stops a client from coming back for it.
      end: () => {
        if (events) events.end();
        else if (!isRefused) this.answer(exchange, { status: 204 });
        isRefused = true;
      },
    };
    const stream = this.sessions.attach(session, sink, exchange.header('last-event-id'));
    this.#getStreams++;
    atExpiry(exchange, caller, sink.end);
    exchange.onClose(() => {
      this.#getStreams--;
      isRefused = true;
      events?.closed();
      this.sessions.detach(session, stream, sink);
    });
  }

  #delete(exchange: Exchange, session: Session): void {
    this.#attempt(
      exchange,
      () => this.sessions.delete(session),
      () => this.answer(exchange, { status: 200 }),
    );
  }

  #isFull(): boolean {
    return this.#waiting.size + this.#getStreams >= this.#maxInFlight;
  }

  #fullMessage(): string {
    return `The server is at its limit of ${this.#maxInFlight} requests in flight (maxInFlight). Try again later`;
  }

  #bodyError(fault: BodyFault): RpcError {
    if (fault === 'not UTF-8') return new RpcError(PARSE_ERROR, 'Parse error: the body is not UTF-8');
    if (fault === 'too large') {
      return new Refusal(413, REFUSED, `The body is over the limit of ${this.#maxBodyBytes} bytes (maxBodyBytes)`);
    }
    return new Refusal(
      500,
      REFUSED,
      'Other middleware has read the body and lost some of it. Mount this handler first',
    );
  }

  /** Runs a step that depends on something outside, such as a store or an issuer. Its failure is a 503. */
  #attempt<T>(exchange: Exchange, step: () => Awaitable<T>, next: (value: T) => void): void {
    const failed = (error: unknown) => this.answer(exchange, unavailable(error));
    let value: Awaitable<T>;
    try {
      value = step();
    } catch (error) {
      failed(error);
      return;
    }
    if (isPromise(value)) (value as PromiseLike<T>).then(next, failed);
    else next(value);
  }
}

/** A stream must not outlive the credential that opened it. */
function atExpiry(exchange: Exchange, caller: Caller | undefined, end: () => void): void {
  if (!caller?.expiresAt) return;
  const timer = backgroundTimer(end, caller.expiresAt - Date.now());
  exchange.onClose(() => clearTimeout(timer));
}
