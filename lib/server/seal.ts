import { fromBase64, toBase64 } from '../protocol/base64.ts';
import { requireGlobal } from './globals.ts';

const FORMAT = 'v1.';
const SALT_BYTES = 16;
const MIN_SECRET_LENGTH = 32;

type Key = Awaited<ReturnType<typeof crypto.subtle.importKey>>;

/**
 * Encrypts and authenticates text that leaves the process, bound to the `purpose` that it may come back for.
 * The format is `v1.` and, in Base64, a random salt followed by AES-256-GCM output. HKDF draws a key for each text
 * from the secret and the salt, so that no key nears GCM's limit of use however long the secret lives.
 */
export class Sealer {
  readonly #secret: string | undefined;
  #root: Promise<Key> | undefined;

  /** Without a secret, only this object can open what it seals. */
  constructor(secret?: string) {
    if (secret !== undefined && secret.length < MIN_SECRET_LENGTH) {
      throw new RangeError(`The secret needs ${MIN_SECRET_LENGTH} characters or more. Try: openssl rand -base64 32`);
    }
    this.#secret = secret;
  }

  async seal(text: string, purpose: string): Promise<string> {
    requireGlobal('Sealed state', 'crypto');
    const salt = crypto.getRandomValues(new Uint8Array(SALT_BYTES));
    const cipher = new Uint8Array(await this.#run('encrypt', salt, purpose, new TextEncoder().encode(text)));
    const sealed = new Uint8Array(SALT_BYTES + cipher.length);
    sealed.set(salt);
    sealed.set(cipher, SALT_BYTES);
    return FORMAT + toBase64(sealed);
  }

  /** Nothing where the text was altered, or sealed with another secret or for another purpose. */
  async open(sealed: string, purpose: string): Promise<string | undefined> {
    requireGlobal('Sealed state', 'crypto');
    if (!sealed.startsWith(FORMAT)) return undefined;
    try {
      const bytes = fromBase64(sealed.slice(FORMAT.length));
      const plain = await this.#run('decrypt', bytes.slice(0, SALT_BYTES), purpose, bytes.subarray(SALT_BYTES));
      return new TextDecoder('utf-8', { ignoreBOM: true }).decode(plain);
    } catch {
      return undefined;
    }
  }

  async #run(
    operation: 'encrypt' | 'decrypt',
    salt: Uint8Array<ArrayBuffer>,
    purpose: string,
    data: Uint8Array<ArrayBuffer>,
  ): Promise<ArrayBuffer> {
    const { subtle } = crypto;
    const encoder = new TextEncoder();
    this.#root ??= subtle.importKey('raw', encoder.encode(this.#secret ?? crypto.randomUUID()), 'HKDF', false, [
      'deriveKey',
    ]);
    const derivation = { name: 'HKDF', hash: 'SHA-256', salt, info: encoder.encode('plainwire') };
    const key = await subtle.deriveKey(derivation, await this.#root, { name: 'AES-GCM', length: 256 }, false, [
      operation,
    ]);
    const cipher = { name: 'AES-GCM', iv: salt.subarray(0, 12), additionalData: encoder.encode(purpose) };
    return subtle[operation](cipher, key, data);
  }
}
