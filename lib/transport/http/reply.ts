import { INVALID_REQUEST, PARSE_ERROR, type RpcError } from '../../jsonrpc/errors.ts';
import { INSUFFICIENT_SCOPE } from '../../protocol/errors.ts';
import type { HttpHead } from '../../protocol/headers.ts';
import type { Caller, Origin } from '../../server/context.ts';
import { backgroundTimer } from '../../server/globals.ts';
import type { ToolConnection } from '../../server/tool-connection.ts';
import type { EventResponse } from './event-response.ts';
import { type Exchange, type HttpHeaders, RETRY_SOON, statusOf } from './exchange.ts';
import type { HttpRules } from './rules.ts';

/** Where the messages of a reply go once it is a stream. */
export interface MessageStream {
  send(message: string): void;
  end(): void;
  /** The connection that carries it has closed. */
  closed(): void;
}

/** The way back for a POST: one JSON body, which turns into an event stream if anything precedes the answer. */
export class PostReply implements Origin {
  readonly http: HttpHead;
  readonly caller: Caller | undefined;
  readonly answerOnly: boolean;
  readonly connection: ToolConnection;
  refusal: RpcError | undefined;
  ended = false;
  protected readonly exchange: Exchange;
  readonly #rules: HttpRules;
  readonly #isModern: boolean;
  readonly #eventsOnly: boolean;
  #stream: MessageStream | undefined;
  #patience: ReturnType<typeof setTimeout> | undefined;
  #expiry: ReturnType<typeof setTimeout> | undefined;
  #gone = false;

  constructor(
    rules: HttpRules,
    exchange: Exchange,
    connection: ToolConnection,
    caller: Caller | undefined,
    isModern: boolean,
  ) {
    this.#rules = rules;
    this.exchange = exchange;
    this.#isModern = isModern;
    this.connection = connection;
    this.caller = caller;
    this.http = rules.auth ? withoutAuthorization(exchange) : exchange;
    // A client that names neither type gets JSON all the same, which serves it better than a 406.
    const accept = exchange.header('accept') ?? '*/*';
    this.answerOnly = !/text\/(event-stream|\*)|\*\/\*/i.test(accept);
    this.#eventsOnly = !this.answerOnly && !/application\/(json|\*)|\*\/\*/i.test(accept);
  }

  /** For a reply that did not end at once. */
  wait(): void {
    // A long call starts its stream unprompted, since proxies and clients give up on a silent response.
    if (!this.answerOnly && !this.#stream)
      this.#patience = backgroundTimer(() => this.#open(), this.#rules.keepAliveMs);
    this.exchange.onClose(() => {
      this.#gone = true;
      clearTimeout(this.#patience);
      this.#stream?.closed();
      if (this.ended) return;
      // Only in the modern era does dropping the stream cancel the request.
      if (this.#isModern) this.connection.close();
      else this.expireLater();
    });
  }

  send(text: string): void {
    if (this.answerOnly || this.ended) return;
    this.#open();
    this.#stream?.send(text);
  }

  end(text?: string, error?: RpcError): void {
    this.ended = true;
    clearTimeout(this.#patience);
    clearTimeout(this.#expiry);
    this.conclude(text, error);
  }

  /** A legacy call outlives its connection. If nobody comes back for it, it must not hold its place for ever. */
  protected expireLater(): void {
    this.#expiry = backgroundTimer(() => this.expire(), this.#rules.sessionIdleMs);
  }

  protected expire(): void {
    this.connection.close();
  }

  /** What `initialize` agreed ends here, as no session keeps it. */
  protected conclude(text?: string, error?: RpcError): void {
    if (this.connection.handshake) this.connection.close();
    this.answer(text, error);
  }

  protected answer(text: string | undefined, error?: RpcError, headers?: HttpHeaders): void {
    const status = text === undefined ? 202 : error ? errorStatus(error) : 200;
    // A cancelled request has no answer, and a stream is the one response that may end without one.
    if ((this.#eventsOnly && status === 200) || (status === 202 && this.#patience)) this.#open(headers);
    if (this.#stream) {
      if (text !== undefined) this.#stream.send(text);
      this.#stream.end();
    } else {
      this.#rules.answer(this.exchange, { status, headers: error ? this.#errorHeaders(error) : headers, body: text });
    }
    this.#rules.finished(this);
  }

  protected streamOn(events: EventResponse): MessageStream {
    return events;
  }

  #errorHeaders(error: RpcError): HttpHeaders | undefined {
    if (statusOf(error) === 503) return RETRY_SOON;
    if (error.code !== INSUFFICIENT_SCOPE) return undefined;
    const challenge = this.#rules.auth?.scopeChallenge?.((error.data as { scopes: string[] }).scopes, this.caller);
    return challenge ? { 'www-authenticate': challenge } : undefined;
  }

  #open(headers?: HttpHeaders): void {
    if (!this.#gone) this.#stream ??= this.streamOn(this.#rules.openEvents(this.exchange, headers));
  }
}

const errorStatus = (error: RpcError): number =>
  statusOf(error) ?? (error.code === PARSE_ERROR || error.code === INVALID_REQUEST ? 400 : 200);

/** The credential was meant for this server, so no handler gets the chance to pass it on. */
const withoutAuthorization = (head: HttpHead): HttpHead => ({
  url: head.url,
  header: (name) => (name.toLowerCase() === 'authorization' ? undefined : head.header(name)),
});
