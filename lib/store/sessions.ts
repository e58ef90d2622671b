// Legacy sessions that any replica can serve. The record in the store is the truth, and is read at each request.
// What cannot be stored, such as a waiting handler or an open stream, stays where it is and is reached over the bus.
import { type JsonObject, stringifyExact } from '../jsonrpc/json.ts';
import { findRevision, type Revision } from '../protocol/revisions.ts';
import type { Connection } from '../server/connection.ts';
import type { Terms } from '../server/context.ts';
import { backgroundTimer } from '../server/globals.ts';
import { parseRecord, type Store } from '../server/store.ts';
import type { Preference } from '../server/tool-connection.ts';
import type { ToolServer } from '../server/tool-server.ts';
import type { Sink } from '../transport/http/event-response.ts';
import { Session, type SessionLimits, Sessions } from '../transport/http/sessions.ts';
import { isOfCall, type ResumableStream } from '../transport/http/streams.ts';
import { Bus } from './bus.ts';
import { type RelayMessage, Relays } from './relays.ts';

interface SessionRecord extends Omit<Terms, 'revision'> {
  version: 1;
  /** Rises with each change. */
  edition: number;
  protocolVersion: string;
  owner: string | undefined;
  followed: string[];
  /** When its expiry was last put off. */
  renewed: number;
}

type Message =
  | RelayMessage
  | ({ session: string } & (
      | { kind: 'changed'; record: SessionRecord }
      | { kind: 'deleted' }
      /** A response or a cancellation, for a request that another replica holds. */
      | { kind: 'from client'; message: JsonObject }
      /** The client has a new standalone stream. The replica that had the old one sends what was missed. */
      | { kind: 'moved'; lastEventId: string }
      | { kind: 'missed'; messages: string[] }
    ));

export class SharedSessions extends Sessions {
  readonly #server: ToolServer;
  readonly #store: Store;
  readonly #bus: Bus<Message>;
  readonly #relays = new Relays((message) => this.#bus.post(message));
  /** The edition of its record that each session here has taken on. */
  readonly #editions = new WeakMap<Session, number>();
  #keeper: ReturnType<typeof setTimeout> | undefined;

  constructor(server: ToolServer, store: Store, limits: SessionLimits) {
    super(limits);
    this.#server = server;
    this.#store = store;
    this.#bus = new Bus(store, 'sessions', (message) => this.#hear(message));
  }

  override async add(session: Session): Promise<void> {
    const id = crypto.randomUUID();
    const { revision, ...terms } = session.connection.handshake as Terms;
    const { owner } = session;
    const record: SessionRecord = {
      version: 1,
      edition: 0,
      protocolVersion: revision.version,
      ...terms,
      owner,
      followed: [],
      renewed: Date.now(),
    };
    await this.#store.set(`session:${id}`, stringifyExact(record), this.limits.sessionIdleMs);
    this.#hold(session, id);
  }

  override async find(id: string, owner: string | undefined): Promise<Session | undefined> {
    const record = parseRecord<SessionRecord>(await this.#store.get(`session:${id}`));
    if (!record) this.#dropHere(id);
    if (!record || record.owner !== owner) return undefined;
    if (Date.now() - record.renewed > this.limits.sessionIdleMs / 10) await this.#change(id, {});
    const session = this.table.get(id) ?? this.#hold(new Session(this.#server, owner), id);
    this.touch(session);
    this.#apply(record, session);
    return session;
  }

  override async delete(session: Session): Promise<void> {
    const id = session.sessionId as string;
    await this.#store.delete(`session:${id}`);
    this.drop(session);
    await this.#bus.send({ kind: 'deleted', session: id });
  }

  override attach(session: Session, sink: Sink, lastEventId = ''): ResumableStream | undefined {
    const id = session.sessionId as string;
    if (this.replay.find(id, lastEventId)) return super.attach(session, sink, lastEventId);
    if (isOfCall(lastEventId)) {
      this.#relays.resume(id, lastEventId, sink);
      return undefined;
    }
    // Each notice goes out on one stream only, so the other replicas close theirs.
    this.#bus.post({ kind: 'moved', session: id, lastEventId });
    return super.attach(session, sink);
  }

  override detach(session: Session, stream: ResumableStream | undefined, sink: Sink): void {
    super.detach(session, stream, sink);
    this.#relays.leave(sink);
  }

  override endStandaloneStreams(): void {
    super.endStandaloneStreams();
    this.#relays.endAll();
  }

  #hold(session: Session, id: string): Session {
    super.add(session, id);
    session.forward = (message) => this.#bus.post({ kind: 'from client', session: id, message });
    session.prefer = async (preference) => {
      const record = await this.#change(id, preference);
      if (!record) return;
      this.#apply(record, session);
      await this.#bus.send({ kind: 'changed', session: id, record });
    };
    this.#keepBusySessions();
    return session;
  }

  async #change(id: string, { logLevel, follow, unfollow }: Preference): Promise<SessionRecord | undefined> {
    const rewrite = (text: string | undefined): string | undefined => {
      const record = parseRecord<SessionRecord>(text);
      if (!record) return undefined;
      const followed = record.followed.filter((uri) => uri !== unfollow && uri !== follow).concat(follow ?? []);
      const changed = { edition: record.edition + 1, logLevel: logLevel ?? record.logLevel, followed };
      return stringifyExact({ ...record, ...changed, renewed: Date.now() });
    };
    return parseRecord<SessionRecord>(await this.#store.update(`session:${id}`, rewrite, this.limits.sessionIdleMs));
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

  #hear(heard: Message): void {
    if (heard.kind === 'events') this.#relays.carry(heard.relay, heard.text);
    else if (heard.kind === 'left') this.#relays.takeBack(heard.relay);
    else {
      const session = this.table.get(heard.session);
      if (session) this.#hearOf(session, heard);
    }
  }

  #hearOf(session: Session, heard: Extract<Message, { session: string }>): void {
    if (heard.kind === 'changed') this.#apply(heard.record, session);
    else if (heard.kind === 'deleted') this.drop(session);
    else if (heard.kind === 'missed') for (const message of heard.messages) session.send(message);
    else if (heard.kind === 'from client') {
      // It has been to every replica now, so it is not forwarded again.
      const { forward } = session;
      session.forward = undefined;
      session.connection.endpoint.receive(stringifyExact(heard.message), { send() {}, end() {} });
      session.forward = forward;
    } else {
      const [stream, seen = 0] = this.replay.find(heard.session, heard.lastEventId) ?? [];
      if (stream && heard.kind === 'resume') this.#relays.lend(heard.relay, stream, seen);
      else if (stream) this.#bus.post({ kind: 'missed', session: heard.session, messages: stream.missed(seen) });
      if (heard.kind === 'moved') this.closeStandalone(session);
    }
  }

  /** A slow read can finish after word of a later change has come, and must not undo it. */
  #apply({ edition, protocolVersion, capabilities, info, logLevel, followed }: SessionRecord, session: Session): void {
    if (edition < (this.#editions.get(session) ?? 0)) return;
    this.#editions.set(session, edition);
    const connection = session.connection as Connection;
    // Running requests hold the terms, and should see a new log level.
    if (connection.handshake) connection.handshake.logLevel = logLevel;
    else connection.agree({ revision: findRevision(protocolVersion) as Revision, capabilities, info, logLevel });
    connection.followed = followed.length > 0 ? new Set(followed) : undefined;
  }
}
