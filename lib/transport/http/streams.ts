import { encodeEvent } from '../../jsonrpc/sse.ts';
import type { Sink } from './event-response.ts';

/** What is kept for replay, over all streams together. The streams that were opened first lose theirs first. */
const MAX_REPLAY_LENGTH = 16 * 1024 * 1024;
const MAX_REPLAY_STREAMS = 20_000;

export type StreamKind = 'call' | 'standalone';

/** An event's id tells the kind of its stream, even once that stream is gone. */
export function isOfCall(eventId: string): boolean {
  return eventId.startsWith('call_');
}

/** The streams of legacy sessions that a client could still resume. */
export class ReplayLog {
  length = 0;
  readonly #streams = new Map<string, ResumableStream>();

  /** `owner` is the id of the session. */
  open(owner: string, sink: Sink, primed: boolean, kind: StreamKind): ResumableStream {
    const stream = new ResumableStream(this, owner, sink, kind);
    this.#streams.set(stream.id, stream);
    sink.write(primed ? `id: ${stream.id}-0\nretry: 1000\ndata: \n\n` : '');
    this.trim();
    return stream;
  }

  /** The stream that an event id belongs to, and the number of its events that the client has seen. */
  find(owner: string, eventId: string): [ResumableStream, seen: number] | undefined {
    const [, id = '', seen] = /^(\w+)-(\d+)$/.exec(eventId) ?? [];
    const stream = this.#streams.get(id);
    return stream?.owner === owner ? [stream, Number(seen)] : undefined;
  }

  forget(stream: ResumableStream): void {
    stream.dropEvents();
    this.#streams.delete(stream.id);
  }

  trim(): void {
    const isOver = (share: number) =>
      this.length > MAX_REPLAY_LENGTH * share || this.#streams.size > MAX_REPLAY_STREAMS * share;
    if (!isOver(1)) return;
    // Down to half, so that one walk serves many events.
    for (const stream of this.#streams.values()) {
      if (!isOver(0.5)) break;
      if (stream.ended) this.forget(stream);
      else stream.dropEvents();
    }
  }
}

/** A stream of numbered events that outlives the connection which carries it. */
export class ResumableStream {
  readonly id: string;
  readonly owner: string;
  sink: Sink | undefined;
  ended = false;
  readonly #log: ReplayLog;
  #kept: string[] = [];
  #count = 0;

  constructor(log: ReplayLog, owner: string, sink: Sink, kind: StreamKind) {
    this.id = `${kind}_${Math.random().toString(36).slice(2)}`;
    this.#log = log;
    this.owner = owner;
    this.sink = sink;
  }

  send(message: string): void {
    this.sink?.write(encodeEvent(message, `${this.id}-${this.#count + 1}`));
    this.#count++;
    this.#kept.push(message);
    this.#log.length += message.length;
    this.#log.trim();
  }

  end(): void {
    this.ended = true;
    this.sink?.end();
    this.sink = undefined;
  }

  /** The messages after the first `seen`, as far as they are still kept. */
  missed(seen: number): string[] {
    return this.#kept.slice(Math.max(0, seen - (this.#count - this.#kept.length)));
  }

  /** Moves the stream to a new connection, which first gets what it missed. */
  resume(sink: Sink, seen: number): void {
    this.sink?.end();
    this.sink = sink;
    const missed = this.missed(seen);
    const first = this.#count - missed.length + 1;
    const events = missed.map((message, index) => encodeEvent(message, `${this.id}-${first + index}`)).join('');
    if (events || !this.ended) sink.write(events);
    if (this.ended) this.end();
  }

  dropEvents(): void {
    for (const message of this.#kept) this.#log.length -= message.length;
    this.#kept = [];
  }
}
