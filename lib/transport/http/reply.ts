import { isPromise } from '../../jsonrpc/awaitable.ts';
import { INVALID_REQUEST, PARSE_ERROR, RpcError } from '../../jsonrpc/errors.ts';
import { encodeEvent } from '../../jsonrpc/sse.ts';
import { INSUFFICIENT_SCOPE, UNAVAILABLE } from '../../protocol/errors.ts';
import { type HttpHead, SESSION_HEADER } from '../../protocol/headers.ts';
import type { Caller, Origin } from '../../server/context.ts';
import { backgroundTimer } from '../../server/globals.ts';
import { type Exchange, type HttpHeaders, RETRY_SOON, statusOf, unavailable } from './exchange.ts';
import type { HttpRules } from './rules.ts';
import type { Session } from './sessions.ts';
import type { EventResponse, ResumableStream } from './streams.ts';

/** The way back for a POST: one JSON body, which turns into an event stream if anything precedes the answer. */
export class PostReply implements Origin {
  readonly http: HttpHead;
  readonly caller: Caller | undefined;
  readonly answerOnly: boolean;
  readonly session: Session;
  refusal: RpcError | undefined;
  ended = false;
  readonly #rules: HttpRules;
  readonly #exchange: Exchange;
  readonly #eventsOnly: boolean;
  #events: EventResponse | undefined;
  #resumable: ResumableStream | undefined;
  #patience: ReturnType<typeof setTimeout> | undefined;
  #expiry: ReturnType<typeof setTimeout> | undefined;
  #gone = false;

  constructor(rules: HttpRules, exchange: Exchange, session: Session, caller: Caller | undefined) {
    this.#rules = rules;
    this.#exchange = exchange;
    this.session = session;
    this.caller = caller;
    this.http = rules.auth ? withoutAuthorization(exchange) : exchange;
    // A client that names neither type gets JSON all the same, which serves it better than a 406.
    const accept = exchange.header('accept') ?? '*/*';
    this.answerOnly = !/text\/(event-stream|\*)|\*\/\*/i.test(accept);
    this.#eventsOnly = !this.answerOnly && !/application\/(json|\*)|\*\/\*/i.test(accept);
  }

  /** For a reply that did not end at once. `left` is called if the client goes before it does. */
  wait(left: () => void): void {
    // A long call starts its stream unprompted, since proxies and clients give up on a silent response.
    if (!this.answerOnly && !this.#events)
      this.#patience = backgroundTimer(() => this.#open(), this.#rules.keepAliveMs);
    this.#exchange.onClose(() => {
      this.#gone = true;
      clearTimeout(this.#patience);
      this.#events?.closed();
      if (this.#events && this.#resumable) this.#rules.sessions.detach(this.session, this.#resumable, this.#events);
      if (!this.ended) left();
    });
  }

  /** A legacy call outlives its connection. If nobody comes back for it, it must not hold its place for ever. */
  expireUnclaimed(ms: number): void {
    this.#expiry = backgroundTimer(() => {
      const error = new RpcError(UNAVAILABLE, `The client was away for ${ms} ms (sessionIdleMs). Call again`);
      // By the request's head, since a tap stands in for this reply.
      const isOurs = ({ http }: Origin) => http === this.http;
      if (this.#resumable?.sink) this.expireUnclaimed(ms);
      else this.session.connection.endpoint.calls.cancelAll(error, error, isOurs);
    }, ms);
  }

  send(text: string): void {
    if (this.answerOnly || this.ended) return;
    this.#open();
    this.#event(text);
  }

  end(text?: string, error?: RpcError): void {
    this.ended = true;
    if (this.#patience) clearTimeout(this.#patience);
    if (this.#expiry) clearTimeout(this.#expiry);
    const { session } = this;
    if (!session.connection.handshake || session.sessionId) this.#answer(text, error);
    else if (error || text === undefined) {
      session.connection.close();
      this.#answer(text, error);
    } else this.#startSession(text);
  }

  #startSession(text: string): void {
    const { session } = this;
    const started = () => this.#answer(text, undefined, { [SESSION_HEADER]: session.sessionId as string });
    const failed = (error: unknown): void => {
      session.connection.close();
      this.#rules.answer(this.#exchange, unavailable(error));
      this.#rules.finished(this);
    };
    try {
      const added = this.#rules.sessions.add(session);
      if (isPromise(added)) added.then(started, failed);
      else started();
    } catch (error) {
      failed(error);
    }
  }

  #answer(text: string | undefined, error?: RpcError, headers?: HttpHeaders): void {
    const status = text === undefined ? 202 : error ? errorStatus(error) : 200;
    // A cancelled request has no answer, and a stream is the one response that may end without one.
    if ((this.#eventsOnly && status === 200) || (status === 202 && this.#patience)) this.#open(headers);
    if (this.#events) {
      if (text !== undefined) this.#event(text);
      (this.#resumable ?? this.#events).end();
    } else {
      this.#rules.answer(this.#exchange, { status, headers: error ? this.#errorHeaders(error) : headers, body: text });
    }
    this.#rules.finished(this);
  }

  #errorHeaders(error: RpcError): HttpHeaders | undefined {
    if (statusOf(error) === 503) return RETRY_SOON;
    if (error.code !== INSUFFICIENT_SCOPE) return undefined;
    const challenge = this.#rules.auth?.scopeChallenge?.((error.data as { scopes: string[] }).scopes, this.caller);
    return challenge ? { 'www-authenticate': challenge } : undefined;
  }

  #open(headers?: HttpHeaders): void {
    if (this.#events || this.#gone) return;
    this.#events = this.#rules.openEvents(this.#exchange, headers);
    if (this.session.sessionId) this.#resumable = this.#rules.sessions.openStream(this.session, this.#events);
  }

  #event(text: string): void {
    if (this.#resumable) this.#resumable.send(text);
    else this.#events?.write(encodeEvent(text));
  }
}

function errorStatus(error: RpcError): number {
  return statusOf(error) ?? (error.code === PARSE_ERROR || error.code === INVALID_REQUEST ? 400 : 200);
}

/** The credential was meant for this server, so no handler gets the chance to pass it on. */
function withoutAuthorization(head: HttpHead): HttpHead {
  return { url: head.url, header: (name) => (name.toLowerCase() === 'authorization' ? undefined : head.header(name)) };
}
