// Legacy sessions that any replica can serve. The record in the store is the truth, and is read at each request.
// What cannot be stored, such as a waiting handler or an open stream, stays where it is and is reached over the bus.
import { type JsonObject, stringifyExact } from '../jsonrpc/json.ts';
import { findRevision, type Revision } from '../protocol/revisions.ts';
import type { Preference } from '../server/connection.ts';
import type { Terms } from '../server/context.ts';
import { backgroundTimer } from '../server/globals.ts';
import type { Server } from '../server/server.ts';
import { parseRecord } from '../server/store.ts';
import { Session, type SessionLimits, Sessions } from '../transport/http/sessions.ts';
import type { ResumableStream, Sink } from '../transport/http/streams.ts';
import { Bus } from './bus.ts';

interface SessionRecord extends Omit<Terms, 'revision'> {
  version: 1;
  protocolVersion: string;
  owner: string | undefined;
  followed: string[];
  /** When its expiry was last put off. */
  renewed: number;
}

type Message = { session: string } & (
  | { kind: 'changed'; record: SessionRecord }
  | { kind: 'deleted' }
  /** A response or a cancellation, for a request that another replica holds. */
  | { kind: 'from client'; message: JsonObject }
  /** A GET has arrived. The replica that has the stream it names answers with one of the next two. */
  | { kind: 'get'; lastEventId: string; relay: string }
  | { kind: 'missed'; relay: string; messages: string[] }
  | { kind: 'events'; relay: string; text?: string }
  | { kind: 'left'; relay: string }
);

/** How long a GET waits for word of the stream that it resumes, before it becomes a new one. */
const RESUME_WAIT_MS = 1000;

export class SharedSessions extends Sessions {
  readonly #bus: Bus<Message>;
  /** GETs here that carry, or are waiting for, a stream of another replica. */
  readonly #relays = new Map<string, { sink: Sink; session: Session; waiting: ReturnType<typeof setTimeout> }>();
  readonly #relayOf = new WeakMap<Sink, string>();
  /** Streams here that a GET on another replica is carrying. */
  readonly #relayed = new Map<string, ResumableStream>();
  #keeper: ReturnType<typeof setTimeout> | undefined;

  constructor(server: Server, limits: SessionLimits) {
    super(server, limits);
    this.#bus = new Bus(server.store, 'sessions', (message) => this.#hear(message));
  }

  override async add(session: Session): Promise<void> {
    const id = crypto.randomUUID();
    const { revision, ...terms } = session.connection.handshake as Terms;
    const { owner } = session;
    const record: SessionRecord = {
      version: 1,
      protocolVersion: revision.version,
      ...terms,
      owner,
      followed: [],
      renewed: Date.now(),
    };
    await this.server.store.set(`session:${id}`, stringifyExact(record), this.limits.sessionIdleMs);
    this.#hold(session, id);
  }

  override async find(id: string, owner: string | undefined): Promise<Session | undefined> {
    const record = parseRecord<SessionRecord>(await this.server.store.get(`session:${id}`));
    if (!record) this.#dropHere(id);
    if (!record || record.owner !== owner) return undefined;
    if (Date.now() - record.renewed > this.limits.sessionIdleMs / 10) await this.#change(id, {});
    const session = this.table.get(id) ?? this.#hold(new Session(this.server, owner), id);
    this.touch(session);
    apply(record, session);
    return session;
  }

  override async delete(session: Session): Promise<void> {
    const id = session.sessionId as string;
    await this.server.store.delete(`session:${id}`);
    this.drop(session);
    await this.#bus.send({ kind: 'deleted', session: id });
  }

  override attach(session: Session, sink: Sink, lastEventId = ''): ResumableStream | undefined {
    const id = session.sessionId as string;
    if (this.replay.find(id, lastEventId)) return super.attach(session, sink, lastEventId);
    if (lastEventId === '') return this.#openStandalone(session, sink);
    const relay = crypto.randomUUID();
    const waiting = backgroundTimer(() => this.#settleRelay(relay, []), RESUME_WAIT_MS);
    this.#relays.set(relay, { sink, session, waiting });
    this.#relayOf.set(sink, relay);
    this.#bus.post({ kind: 'get', session: id, lastEventId, relay });
    return undefined;
  }

  override detach(session: Session, stream: ResumableStream | undefined, sink: Sink): void {
    super.detach(session, stream ?? session.standalone, sink);
    const relay = this.#relayOf.get(sink) ?? '';
    clearTimeout(this.#relays.get(relay)?.waiting);
    if (this.#relays.delete(relay)) this.#bus.post({ kind: 'left', session: session.sessionId as string, relay });
  }

  override endStandaloneStreams(): void {
    super.endStandaloneStreams();
    for (const { sink } of this.#relays.values()) sink.end();
  }

  #hold(session: Session, id: string): Session {
    super.add(session, id);
    session.forward = (message) => this.#bus.post({ kind: 'from client', session: id, message });
    session.prefer = async (preference) => {
      const record = await this.#change(id, preference);
      if (record) await this.#bus.send({ kind: 'changed', session: id, record });
    };
    this.#keepBusySessions();
    return session;
  }

  async #change(id: string, { logLevel, follow, unfollow }: Preference): Promise<SessionRecord | undefined> {
    const rewrite = (text: string | undefined): string | undefined => {
      const record = parseRecord<SessionRecord>(text);
      if (!record) return undefined;
      const followed = record.followed.filter((uri) => uri !== unfollow && uri !== follow).concat(follow ?? []);
      return stringifyExact({ ...record, logLevel: logLevel ?? record.logLevel, followed, renewed: Date.now() });
    };
    return parseRecord<SessionRecord>(
      await this.server.store.update(`session:${id}`, rewrite, this.limits.sessionIdleMs),
    );
  }

  /** A session with an open stream or a running call is not idle, though no request comes to renew it. */
  #keepBusySessions(): void {
    this.#keeper ??= backgroundTimer(() => {
      this.#keeper = undefined;
      for (const [id, session] of this.table) if (session.isBusy) this.#change(id, {}).catch(() => {});
      if (this.table.size > 0) this.#keepBusySessions();
    }, this.limits.sessionIdleMs / 3);
  }

  #dropHere(id: string): void {
    const session = this.table.get(id);
    if (session) this.drop(session);
  }

  /** Each notice goes out on one stream only, so the other replicas close theirs. */
  #openStandalone(session: Session, sink: Sink): ResumableStream | undefined {
    this.#bus.post({ kind: 'get', session: session.sessionId as string, lastEventId: '', relay: '' });
    return super.attach(session, sink);
  }

  #settleRelay(relay: string, missed: string[]): void {
    const waiter = this.#relays.get(relay);
    if (!waiter) return;
    clearTimeout(waiter.waiting);
    this.#relays.delete(relay);
    const stream = this.#openStandalone(waiter.session, waiter.sink);
    for (const message of missed) stream?.send(message);
  }

  #hear(heard: Message): void {
    const session = this.table.get(heard.session);
    if (heard.kind === 'missed') this.#settleRelay(heard.relay, heard.messages);
    else if (heard.kind === 'events') this.#carry(heard.relay, heard.text);
    else if (heard.kind === 'left') this.#release(heard.relay);
    else if (!session) return;
    else if (heard.kind === 'changed') apply(heard.record, session);
    else if (heard.kind === 'deleted') this.drop(session);
    else if (heard.kind === 'get') this.#handOver(session, heard.lastEventId, heard.relay);
    else {
      // It has been to every replica now, so it is not forwarded again.
      const { forward } = session;
      session.forward = undefined;
      session.connection.endpoint.receive(stringifyExact(heard.message), { send() {}, end() {} });
      session.forward = forward;
    }
  }

  #handOver(session: Session, lastEventId: string, relay: string): void {
    const id = session.sessionId as string;
    const [stream, seen = 0] = this.replay.find(id, lastEventId) ?? [];
    if (lastEventId === '') this.closeStandalone(session);
    else if (stream && stream === session.standalone) {
      this.#bus.post({ kind: 'missed', session: id, relay, messages: stream.missed(seen) });
      this.closeStandalone(session);
    } else if (stream) {
      const write = (text?: string) => this.#bus.post({ kind: 'events', session: id, relay, text });
      const end = (): void => {
        this.#relayed.delete(relay);
        write();
      };
      this.#relayed.set(relay, stream);
      stream.resume({ write, end }, seen);
    }
  }

  #carry(relay: string, text: string | undefined): void {
    const waiter = this.#relays.get(relay);
    if (!waiter) return;
    clearTimeout(waiter.waiting);
    if (text !== undefined) waiter.sink.write(text);
    else if (this.#relays.delete(relay)) waiter.sink.end();
  }

  #release(relay: string): void {
    const stream = this.#relayed.get(relay);
    if (stream) stream.sink = undefined;
    this.#relayed.delete(relay);
  }
}

function apply(
  { protocolVersion, capabilities, info, logLevel, followed }: SessionRecord,
  { connection }: Session,
): void {
  // Running requests hold the terms, and should see a new log level.
  if (connection.handshake) connection.handshake.logLevel = logLevel;
  else connection.agree({ revision: findRevision(protocolVersion) as Revision, capabilities, info, logLevel });
  connection.followed = followed.length > 0 ? new Set(followed) : undefined;
}
