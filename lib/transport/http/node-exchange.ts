import type { IncomingMessage, ServerResponse } from 'node:http';
import { decodeBody } from './body.ts';
import type { BodyFault, Exchange, HttpHeaders } from './exchange.ts';

/** A socket takes anything shorter at once. */
const LARGE_ANSWER = 16_384;

/** An exchange on node:http. */
export class NodeExchange implements Exchange {
  readonly #request: IncomingMessage & { body?: unknown };
  readonly #response: ServerResponse;
  readonly #stallMs: number;

  constructor(request: IncomingMessage, response: ServerResponse, stallMs = 30_000) {
    this.#stallMs = stallMs;
    this.#request = request;
    this.#response = response;
  }

  get method(): string {
    return this.#request.method as string;
  }

  get url(): string {
    return this.#request.url as string;
  }

  get unread(): number {
    return this.#response.writableLength;
  }

  header(name: string): string | undefined {
    const value = this.#request.headers[name];
    return typeof value === 'string' ? value : undefined;
  }

  read(maxBytes: number, done: (text: string | undefined, fault?: BodyFault) => void): void {
    const request = this.#request;
    if (request.readableEnded) {
      readParsed(request.body, done);
      return;
    }
    const chunks: Buffer[] = [];
    let length = 0;
    const refuse = (): void => {
      // The rest is discarded as it comes, since a client that is cut off in mid-send cannot read why.
      request.off('data', onData).off('end', onEnd).resume();
      done(undefined, 'too large');
    };
    const onData = (chunk: Buffer): void => {
      length += chunk.length;
      if (length > maxBytes) refuse();
      else chunks.push(chunk);
    };
    const onEnd = () =>
      decodeBody(chunks.length === 1 ? (chunks.pop() as Buffer) : Buffer.concat(chunks.splice(0)), done);
    if (Number(request.headers['content-length']) > maxBytes) refuse();
    else request.on('data', onData).on('end', onEnd);
  }

  respond(status: number, headers: HttpHeaders, body = ''): void {
    if (status !== 204) headers['content-length'] = `${Buffer.byteLength(body)}`;
    this.#response.writeHead(status, headers).end(body);
    if (body.length > LARGE_ANSWER) this.#dropIfStalled();
  }

  open(headers: HttpHeaders): void {
    const response = this.#response.writeHead(200, headers);
    // Corked for this tick, the head leaves in one packet with the first events.
    response.cork();
    response.flushHeaders();
    process.nextTick(() => response.writableEnded || response.uncork());
  }

  write(text: string): void {
    if (!this.#response.writableEnded) this.#response.write(text);
  }

  end(): void {
    this.#response.end();
    if (this.unread > LARGE_ANSWER) this.#dropIfStalled();
  }

  /** Node keeps an unread answer for ever. Its timeout spares a client that is reading, however slowly. */
  #dropIfStalled(): void {
    this.#response.setTimeout(this.#stallMs);
  }

  destroy(): void {
    this.#response.destroy();
  }

  onClose(listener: () => void): void {
    if (this.#response.closed) listener();
    else this.#response.on('close', listener);
  }
}

/** Takes the body from a framework's parser, unless that has rounded an integer. */
function readParsed(body: unknown, done: (text: string | undefined, fault?: BodyFault) => void): void {
  if (body instanceof Uint8Array) decodeBody(body, done);
  else if (typeof body === 'string') done(body);
  else {
    let isWhole = body !== undefined;
    let text: string | undefined;
    try {
      text = JSON.stringify(body, (_, value) => {
        if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) isWhole = false;
        return value;
      });
    } catch {
      isWhole = false;
    }
    if (isWhole) done(text);
    else done(undefined, 'already parsed');
  }
}
