import type { ToolServer } from '../../server/tool-server.ts';
import { decodeBody } from './body.ts';
import type { BodyFault, Exchange, HttpHeaders } from './exchange.ts';
import type { HttpOptions } from './options.ts';
import { HttpRules } from './rules.ts';
import { SessionRules } from './session-rules.ts';

export type { Authenticator } from './authenticator.ts';
export type { HttpOptions } from './options.ts';

export type FetchHandler = (request: Request) => Promise<Response>;

/** Serves Streamable HTTP wherever there is a `Request` and a `Response`: Bun, Deno, workerd or a framework. */
export function fetchHandler(server: ToolServer, options?: HttpOptions): FetchHandler {
  return handlerOn(SessionRules, server, options);
}

/** `fetchHandler` without legacy sessions: any instance can answer any request, and the bundle is smaller. */
export function statelessHandler(server: ToolServer, options?: Omit<HttpOptions, 'maxSessions'>): FetchHandler {
  return handlerOn(HttpRules, server, options);
}

function handlerOn(Rules: typeof HttpRules, server: ToolServer, options?: HttpOptions): FetchHandler {
  // Bun cuts a stream that has been quiet for 10 seconds.
  const rules = new Rules(server, { ...options, keepAliveMs: options?.keepAliveMs ?? 5000 });
  return (request) => new Promise((resolve) => rules.handle(new FetchExchange(request, resolve)));
}

class FetchExchange implements Exchange {
  readonly method: string;
  readonly url: string;
  readonly #host: string;
  readonly #request: Request;
  readonly #resolve: (response: Response) => void;
  #stream: ReadableStreamDefaultController<Uint8Array> | undefined;
  #closeListeners: (() => void)[] | undefined;
  #closed = false;

  constructor(request: Request, resolve: (response: Response) => void) {
    const [, host = '', url = '/'] = /^[^/]*\/\/([^/]*)([^#]+)?/.exec(request.url) ?? [];
    this.method = request.method;
    this.url = url;
    this.#host = host;
    this.#request = request;
    this.#resolve = resolve;
  }

  get unread(): number {
    return -(this.#stream?.desiredSize ?? 0);
  }

  header(name: string): string | undefined {
    return this.#request.headers.get(name) ?? (name === 'host' ? this.#host : undefined);
  }

  read(maxBytes: number, done: (text: string | undefined, fault?: BodyFault) => void): void {
    if (this.#request.bodyUsed) done(undefined, 'already parsed');
    else {
      readBytes(this.#request, maxBytes).then(
        (bytes) => (bytes ? decodeBody(bytes, done) : done(undefined, 'too large')),
        () => this.respond(400, {}),
      );
    }
  }

  respond(status: number, headers: HttpHeaders, body?: string): void {
    this.#resolve(new Response(body, { status, headers }));
    this.#close();
  }

  open(headers: HttpHeaders): void {
    const body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.#stream = controller;
        },
        cancel: () => this.#close(),
      },
      { highWaterMark: 0, size: (chunk) => chunk.length },
    );
    this.#resolve(new Response(body, { headers }));
  }

  write(text: string): void {
    if (!this.#closed && text !== '') this.#stream?.enqueue(new TextEncoder().encode(text));
  }

  end(): void {
    if (!this.#closed) this.#stream?.close();
    this.#close();
  }

  destroy(): void {
    if (!this.#closed) this.#stream?.error(new Error('The client is not reading its stream'));
    this.#close();
  }

  onClose(listener: () => void): void {
    const { signal } = this.#request;
    this.#closeListeners = [...(this.#closeListeners ?? []), listener];
    if (this.#closed) listener();
    else if (signal.aborted) this.end();
    else signal.addEventListener('abort', () => this.end());
  }

  #close(): void {
    if (this.#closed) return;
    this.#closed = true;
    for (const listener of this.#closeListeners ?? []) listener();
  }
}

/** Nothing where the body is over the limit. */
async function readBytes(request: Request, maxBytes: number): Promise<Uint8Array | undefined> {
  const declared = request.headers.get('content-length');
  if (declared !== null) {
    // The runtime holds the sender to a declared length, and reads a whole body far faster than a stream.
    const bytes = Number(declared) <= maxBytes ? new Uint8Array(await request.arrayBuffer()) : undefined;
    return bytes && bytes.length <= maxBytes ? bytes : undefined;
  }
  const chunks: Uint8Array[] = [];
  let length = 0;
  const reader = request.body?.getReader();
  for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
    length += read.value.length;
    if (length > maxBytes) return undefined;
    chunks.push(read.value);
  }
  return chunks.length === 1
    ? chunks[0]
    : new Uint8Array(await new Blob(chunks as Uint8Array<ArrayBuffer>[]).arrayBuffer());
}
