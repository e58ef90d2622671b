import { messageOf } from '../jsonrpc/errors.ts';
import { toBase64 } from '../protocol/base64.ts';
import { Refusal, UNAVAILABLE } from '../protocol/errors.ts';
import type { Sealer } from '../server/seal.ts';
import type { Change, Store } from '../server/store.ts';

/** Short records that were read lately are remembered, since a session's is read at each of its requests. */
const MAX_REMEMBERED = 10_000;
const MAX_REMEMBERED_LENGTH = 2048;

/**
 * Keeps a backend from learning or forging anything: values and messages are sealed, and keys are hashed, since the id
 * in a key is often all that its holder has to show. An operation that fails or stalls throws an error that says so.
 */
export class SealedStore implements Store {
  protected readonly sealer: Sealer;
  readonly #backend: Store;
  readonly #timeoutMs: number;
  readonly #remembered = new Map<string, { hashed: string; sealed: string; value: string }>();
  /** Sealing takes a varying time, and messages must keep their order. */
  #sealing: Promise<unknown> = Promise.resolve();
  #published: Promise<unknown> = Promise.resolve();

  constructor(backend: Store, sealer: Sealer, timeoutMs: number) {
    this.sealer = sealer;
    this.#backend = backend;
    this.#timeoutMs = timeoutMs;
  }

  async get(key: string): Promise<string | undefined> {
    const known = this.#remembered.get(key);
    const hashed = known?.hashed ?? (await hash(key));
    const sealed = await this.#timed(this.#backend.get(hashed));
    if (known && known.sealed === sealed) return known.value;
    const value = await this.#open(sealed, key);
    if (this.#remembered.size >= MAX_REMEMBERED) this.#remembered.clear();
    if (value && sealed && sealed.length <= MAX_REMEMBERED_LENGTH) this.#remembered.set(key, { hashed, sealed, value });
    return value;
  }

  async set(key: string, value: string, ttlMs: number): Promise<void> {
    await this.#timed(this.#backend.set(await hash(key), await this.sealer.seal(value, `record ${key}`), ttlMs));
  }

  async update(key: string, change: Change, ttlMs: number): Promise<string | undefined> {
    let value: string | undefined;
    let failure: { error: unknown } | undefined;
    let isOver = false;
    const changeSealed: Change = async (sealed) => {
      // A caller who was told that this failed does not expect it to happen later.
      if (isOver) return undefined;
      try {
        const before = await this.#open(sealed, key);
        const after = await change(before);
        value = after ?? before;
        return after === undefined ? undefined : await this.sealer.seal(after, `record ${key}`);
      } catch (error) {
        // The caller's own error, which must not be taken for the store's.
        failure = { error };
        return undefined;
      }
    };
    await this.#timed(this.#backend.update(await hash(key), changeSealed, ttlMs)).finally(() => {
      isOver = true;
    });
    if (failure) throw failure.error;
    return value;
  }

  async delete(key: string): Promise<void> {
    this.#remembered.delete(key);
    await this.#timed(this.#backend.delete(await hash(key)));
  }

  publish(channel: string, message: string): Promise<void> {
    const sealed = Promise.all([this.sealer.seal(message, `channel ${channel}`), this.#sealing]);
    this.#sealing = sealed.then(ignore, ignore);
    const published = sealed.then(([text]) => this.#timed(this.#backend.publish(channel, text)));
    this.#published = published.catch(ignore);
    return published;
  }

  /** Resolves once the messages that were published so far have left, or have failed to. */
  flush(): Promise<unknown> {
    return this.#published;
  }

  subscribe(channel: string, listener: (message: string) => void): Promise<() => void> {
    let delivered: Promise<unknown> = Promise.resolve();
    return this.#backend.subscribe(channel, (sealed) => {
      const opened = Promise.all([this.sealer.open(sealed, `channel ${channel}`), delivered]);
      delivered = opened.then(([message]) => message === undefined || listener(message)).catch(ignore);
    });
  }

  async #open(sealed: string | undefined, key: string): Promise<string | undefined> {
    if (sealed === undefined) return undefined;
    const value = await this.sealer.open(sealed, `record ${key}`);
    if (value !== undefined) return value;
    throw new Refusal(
      503,
      UNAVAILABLE,
      'A stored record cannot be opened. Give every replica the same secret and the same version of plainwire',
    );
  }

  async #timed<T>(operation: Promise<T>): Promise<T> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(`no answer in ${this.#timeoutMs} ms`)), this.#timeoutMs);
    });
    try {
      return await Promise.race([operation, late]);
    } catch (error) {
      throw new Refusal(503, UNAVAILABLE, `The store is unavailable (${messageOf(error)}). Try again later`);
    } finally {
      clearTimeout(timer);
    }
  }
}

function ignore(): void {}

/** The kind before the colon stays readable, for whoever looks after the backend. */
async function hash(key: string): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(key));
  return `${/^[a-z-]+:/.exec(key)?.[0] ?? ''}${toBase64(new Uint8Array(digest))}`;
}
