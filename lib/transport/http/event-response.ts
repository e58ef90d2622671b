import { encodeEvent } from '../../jsonrpc/sse.ts';
import { backgroundTimer } from '../../server/globals.ts';
import type { Exchange, HttpHeaders } from './exchange.ts';

/** A client that leaves this much unread is dropped, so that it cannot fill our memory. */
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;

/** Where the text of an event stream goes. */
export interface Sink {
  write(text: string): void;
  end(): void;
}

/** A response that is an event stream. Comments keep it alive while it is quiet. */
export class EventResponse implements Sink {
  readonly #exchange: Exchange;
  readonly #keepAliveMs: number;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(exchange: Exchange, headers: HttpHeaders | undefined, keepAliveMs: number) {
    this.#exchange = exchange;
    this.#keepAliveMs = keepAliveMs;
    exchange.open({
      ...headers,
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    });
    this.#keepAlive();
  }

  send(message: string): void {
    this.write(encodeEvent(message));
  }

  write(text: string): void {
    if (this.#exchange.unread > MAX_UNREAD_BYTES) this.#exchange.destroy();
    else this.#exchange.write(text);
  }

  end(): void {
    this.closed();
    this.#exchange.end();
  }

  closed(): void {
    clearTimeout(this.#timer);
  }

  #keepAlive(): void {
    this.#timer = backgroundTimer(() => {
      this.#keepAlive();
      this.write(': keep-alive\n\n');
    }, this.#keepAliveMs);
  }
}
