import type { Awaitable } from '../../jsonrpc/awaitable.ts';
import { RpcError } from '../../jsonrpc/errors.ts';
import { stringifyExact } from '../../jsonrpc/json.ts';
import { invalidParams, Refusal, UNAVAILABLE } from '../../protocol/errors.ts';
import type { Terms } from '../../server/context.ts';
import type { Peer, ToolConnection } from '../../server/tool-connection.ts';
import type { ToolServer } from '../../server/tool-server.ts';
import type { Sink } from './event-response.ts';
import { isOfCall, ReplayLog, type ResumableStream, type StreamKind } from './streams.ts';

export interface SessionLimits {
  maxSessions: number;
  sessionIdleMs: number;
}

/** A session keeps what the client says of itself, and there may be many sessions. */
const MAX_CAPABILITIES_LENGTH = 16_384;
const label = (text: unknown): string => (typeof text === 'string' && text.length <= 256 ? text : '');

/** A client's conversation over HTTP. It lasts for one exchange, unless `initialize` makes it a legacy session. */
export class Session implements Peer {
  readonly connection: ToolConnection;
  /** The id of the caller, who alone may use it. */
  readonly owner: string | undefined;
  sessionId: string | undefined;
  /** The stream that a GET opened, for messages that belong to no request. */
  standalone: ResumableStream | undefined;
  lastUsed = 0;
  prefer: Peer['prefer'];
  forward: Peer['forward'];

  constructor(server: ToolServer, owner: string | undefined) {
    this.owner = owner;
    this.connection = server.connect(this);
  }

  get isBusy(): boolean {
    return this.standalone?.sink !== undefined || this.connection.endpoint.calls.pending > 0;
  }

  keep({ info, ...terms }: Terms): Terms {
    if (stringifyExact(terms.capabilities).length > MAX_CAPABILITIES_LENGTH) {
      throw invalidParams(`"capabilities" is over the limit of ${MAX_CAPABILITIES_LENGTH} characters`);
    }
    return { ...terms, info: info && { name: label(info.name), version: label(info.version) } };
  }

  send(text: string): void {
    this.standalone?.send(text);
  }
}

/** The legacy sessions of this process, least recently used first. It has no timer: use is what sweeps it. */
export class Sessions {
  protected readonly limits: SessionLimits;
  protected readonly table = new Map<string, Session>();
  protected readonly replay = new ReplayLog();

  constructor(limits: SessionLimits) {
    this.limits = limits;
  }

  /** Keeps a session that `initialize` has opened, and gives it its id. */
  add(session: Session, id: string = crypto.randomUUID()): Awaitable<void> {
    this.#makeRoom();
    session.sessionId = id;
    this.touch(session);
  }

  /** Another caller's session is as unknown as one that never was. */
  find(id: string, owner: string | undefined): Awaitable<Session | undefined> {
    const session = this.table.get(id);
    if (!session || session.owner !== owner) return undefined;
    if (this.#hasExpired(session)) {
      this.drop(session);
      return undefined;
    }
    this.touch(session);
    return session;
  }

  /** Ends a session at its client's wish. */
  delete(session: Session): Awaitable<void> {
    this.drop(session);
  }

  /** Numbers the events of a response, so that the client can resume it. */
  openStream(session: Session, sink: Sink, kind: StreamKind = 'call'): ResumableStream {
    const primed = session.connection.handshake?.revision.primesStreams === true;
    return this.replay.open(session.sessionId as string, sink, primed, kind);
  }

  /** Serves a GET: resumes the stream that `lastEventId` names, or else opens one in place of the last. */
  attach(session: Session, sink: Sink, lastEventId = ''): ResumableStream | undefined {
    const [stream, seen = 0] = this.replay.find(session.sessionId as string, lastEventId) ?? [];
    if (stream) {
      stream.resume(sink, seen);
      return stream;
    }
    if (isOfCall(lastEventId)) {
      sink.end();
      return undefined;
    }
    this.closeStandalone(session);
    session.standalone = this.openStream(session, sink, 'standalone');
    return session.standalone;
  }

  /** The client has let go of a stream. Idle time counts from here. */
  detach(session: Session, stream: ResumableStream | undefined, sink: Sink): void {
    if (stream?.sink === sink) stream.sink = undefined;
    if (this.table.has(session.sessionId as string)) this.touch(session);
  }

  /** Ends the streams that would never end by themselves. */
  endStandaloneStreams(): void {
    for (const session of this.table.values()) this.closeStandalone(session);
  }

  /** Lets go of every session in this process. Requests that are still running get `answer`. */
  close(answer: RpcError): void {
    for (const session of this.table.values()) this.drop(session, answer);
  }

  protected drop(session: Session, answer = new RpcError(UNAVAILABLE, 'The session has ended')): void {
    this.table.delete(session.sessionId as string);
    session.connection.close(answer);
    this.closeStandalone(session);
  }

  protected closeStandalone(session: Session): void {
    if (!session.standalone) return;
    session.standalone.end();
    this.replay.forget(session.standalone);
    session.standalone = undefined;
  }

  protected touch(session: Session): void {
    const now = Date.now();
    if (now === session.lastUsed) return;
    session.lastUsed = now;
    this.table.delete(session.sessionId as string);
    this.table.set(session.sessionId as string, session);
  }

  #hasExpired(session: Session): boolean {
    return Date.now() - session.lastUsed > this.limits.sessionIdleMs && !session.isBusy;
  }

  /** Most clients never end their session, so at the cap the one that has been idle longest gives way. */
  #makeRoom(): void {
    const { maxSessions } = this.limits;
    let busy = 0;
    for (const session of this.table.values()) {
      if (this.table.size < maxSessions && !this.#hasExpired(session) && !session.isBusy) return;
      if (!session.isBusy) this.drop(session);
      else if (++busy > 64) break;
      else {
        session.lastUsed = 0;
        this.touch(session);
      }
    }
    if (this.table.size >= maxSessions) {
      throw new Refusal(503, UNAVAILABLE, `All ${maxSessions} sessions (maxSessions) are in use. Try again later`);
    }
  }
}
