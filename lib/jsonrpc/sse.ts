import { DEFAULT_MAX_LINE_BYTES } from './lines.ts';

export interface ServerSentEvent {
  type: string;
  data: string;
}

/** Frames one line of JSON as a server-sent event. */
export const encodeEvent = (data: string, id?: string): string =>
  `${id === undefined ? '' : `id: ${id}\n`}event: message\ndata: ${data}\n\n`;

/**
 * Reads an event stream, in linear time however it is chunked.
 * https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation
 */
export class SseFramer {
  /** The id of the last whole event, to resume from. */
  lastEventId: string | undefined;
  /** The wait in milliseconds that the server asked for before a reconnection. */
  retry: number | undefined;
  readonly #onEvent: (event: ServerSentEvent) => void;
  readonly #maxLength: number;
  readonly #decoder = new TextDecoder();
  #line = '';
  #afterCarriageReturn = false;
  #type = '';
  #data: string | undefined;
  #id: string | undefined;

  constructor(onEvent: (event: ServerSentEvent) => void, maxLength = DEFAULT_MAX_LINE_BYTES) {
    this.#onEvent = onEvent;
    this.#maxLength = maxLength;
  }

  /** Throws a RangeError when an event outgrows the limit; the stream cannot be read further. */
  push(chunk: Uint8Array): void {
    const text = this.#decoder.decode(chunk, { stream: true });
    if (text === '') return;
    const lines = text.slice(this.#afterCarriageReturn && text[0] === '\n' ? 1 : 0).split(/\r\n?|\n/);
    this.#afterCarriageReturn = text.endsWith('\r');
    for (const [index, part] of lines.entries()) {
      if (index > 0) this.#endLine();
      this.#line += part;
      if (this.#line.length + (this.#data?.length ?? 0) > this.#maxLength) {
        throw new RangeError(`An event is over the limit of ${this.#maxLength} characters`);
      }
    }
  }

  #endLine(): void {
    const line = this.#line;
    this.#line = '';
    if (line === '') {
      this.#endEvent();
      return;
    }
    const colon = line.indexOf(':');
    const field = colon === -1 ? line : line.slice(0, colon);
    const value = line.slice(field.length + (line[colon + 1] === ' ' ? 2 : 1));
    if (field === 'data') this.#data = this.#data === undefined ? value : `${this.#data}\n${value}`;
    else if (field === 'event') this.#type = value;
    else if (field === 'id' && !value.includes('\0')) this.#id = value;
    else if (field === 'retry' && /^\d+$/.test(value)) this.retry = Number(value);
  }

  #endEvent(): void {
    const type = this.#type || 'message';
    const data = this.#data;
    this.#type = '';
    this.#data = undefined;
    this.lastEventId = this.#id ?? this.lastEventId;
    if (data !== undefined) this.#onEvent({ type, data });
  }
}
