import { parseExact, stringifyExact } from '../jsonrpc/json.ts';
import { backgroundTimer } from '../server/globals.ts';
import type { Store } from '../server/store.ts';

const RESUBSCRIBE_MS = 1000;

/** Typed messages from one replica to all the others. */
export class Bus<Message> {
  readonly #store: Store;
  readonly #channel: string;
  readonly #sender = Math.random().toString(36).slice(2);

  constructor(store: Store, channel: string, listener: (message: Message) => void) {
    this.#store = store;
    this.#channel = channel;
    const receive = (text: string): void => {
      const { version, sender, message } = parseExact(text, Infinity) as {
        version: 1;
        sender: string;
        message: Message;
      };
      if (version === 1 && sender !== this.#sender) listener(message);
    };
    const subscribe = (): void => {
      store.subscribe(channel, receive).catch(() => backgroundTimer(subscribe, RESUBSCRIBE_MS));
    };
    subscribe();
  }

  send(message: Message): Promise<void> {
    return this.#store.publish(this.#channel, stringifyExact({ version: 1, sender: this.#sender, message }));
  }

  /** For a message that nobody is waiting on: while the store is down, it is lost. */
  post(message: Message): void {
    this.send(message).catch(() => {});
  }
}
