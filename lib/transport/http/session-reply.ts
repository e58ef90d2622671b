import { RpcError } from '../../jsonrpc/errors.ts';
import { UNAVAILABLE } from '../../protocol/errors.ts';
import { SESSION_HEADER } from '../../protocol/headers.ts';
import type { Caller, Origin } from '../../server/context.ts';
import type { EventResponse } from './event-response.ts';
import type { Exchange } from './exchange.ts';
import { type MessageStream, PostReply } from './reply.ts';
import type { SessionRules } from './session-rules.ts';
import type { Session } from './sessions.ts';
import type { ResumableStream } from './streams.ts';

/** The way back for a POST that may start a session, and whose stream a session lets the client resume. */
export class SessionReply extends PostReply {
  readonly #rules: SessionRules;
  readonly #session: Session;
  #resumable: ResumableStream | undefined;

  constructor(
    rules: SessionRules,
    exchange: Exchange,
    session: Session,
    caller: Caller | undefined,
    isModern: boolean,
  ) {
    super(rules, exchange, session.connection, caller, isModern);
    this.#rules = rules;
    this.#session = session;
  }

  protected override expire(): void {
    const error = new RpcError(
      UNAVAILABLE,
      `The client was away for ${this.#rules.sessionIdleMs} ms (sessionIdleMs). Call again`,
    );
    // By the request's head, since a tap stands in for this reply.
    const isOurs = ({ http }: Origin) => http === this.http;
    if (this.#resumable?.sink) this.expireLater();
    else this.connection.endpoint.calls.cancelAll(error, error, isOurs);
  }

  protected override conclude(text?: string, error?: RpcError): void {
    if (this.#session.sessionId) this.answer(text, error);
    else if (this.connection.handshake && !error && text !== undefined) this.#startSession(text);
    else super.conclude(text, error);
  }

  protected override streamOn(events: EventResponse): MessageStream {
    const session = this.#session;
    if (!session.sessionId) return events;
    const { sessions } = this.#rules;
    const resumable = sessions.openStream(session, events);
    this.#resumable = resumable;
    return {
      send: (message) => resumable.send(message),
      end: () => resumable.end(),
      closed() {
        events.closed();
        sessions.detach(session, resumable, events);
      },
    };
  }

  #startSession(text: string): void {
    const session = this.#session;
    this.#rules.attempt(
      this.exchange,
      () => this.#rules.sessions.add(session),
      () => this.answer(text, undefined, { [SESSION_HEADER]: session.sessionId as string }),
      () => {
        this.connection.close();
        this.#rules.finished(this);
      },
    );
  }
}
