import { AuthError, quoted } from '../error.ts';
import { ALGORITHMS, type Algorithm, type Key } from '../jws.ts';
import { issuerMetadata } from '../metadata.ts';
import type { Fields, Network } from '../network.ts';

/** However many tokens name unknown keys, the issuer is asked at most this often. */
const REFETCH_PAUSE_MS = 10_000;
/** A key that the issuer withdraws is trusted for at most this long, while the issuer can be reached. */
const FRESH_MS = 5 * 60_000;
/** How long the last keys serve through an outage of the issuer. */
const USABLE_MS = 24 * 60 * 60_000;
const MAX_KEYS = 100;
const MIN_RSA_BITS = 2048;

interface Published {
  jwk: Fields;
  imported: Partial<Record<Algorithm, Promise<Key | undefined>>>;
}

/** An issuer's public keys, fetched when first needed and again as they rotate. */
export class KeySet {
  readonly #network: Network;
  readonly #issuer: string;
  readonly #onError: (error: unknown) => void;
  readonly #url: URL | undefined;
  #keys: Published[] = [];
  #fetchedAt = Number.NEGATIVE_INFINITY;
  #triedAt = Number.NEGATIVE_INFINITY;
  #isFailing = false;
  #fetching: Promise<void> | undefined;

  constructor(network: Network, issuer: string, url: URL | undefined, onError: (error: unknown) => void) {
    this.#network = network;
    this.#issuer = issuer;
    this.#url = url;
    this.#onError = onError;
  }

  /** Whether one of the keys passes `test`, or nothing if the keys cannot be had. */
  async some(alg: Algorithm, kid: unknown, test: (key: Key) => Promise<boolean>): Promise<boolean | undefined> {
    const age = Date.now() - this.#fetchedAt;
    const fetching = age > FRESH_MS && this.#refetch();
    // An issuer that has stopped answering must not hold up every request while the last keys still serve.
    if (!this.#isFailing || age > USABLE_MS) await fetching;
    if (Date.now() - this.#fetchedAt > USABLE_MS) return undefined;
    const known = this.#keys;
    if (await passes(known, alg, kid, test)) return true;
    await this.#refetch();
    return this.#keys !== known && passes(this.#keys, alg, kid, test);
  }

  #refetch(): Promise<void> | undefined {
    if (Date.now() - this.#triedAt >= REFETCH_PAUSE_MS) {
      this.#triedAt = Date.now();
      this.#fetching = this.#fetch().catch((error) => {
        this.#isFailing = true;
        this.#onError(error);
      });
    }
    return this.#fetching;
  }

  async #fetch(): Promise<void> {
    const network = this.#network;
    const url = this.#url ?? network.address((await issuerMetadata(network, this.#issuer)).jwks_uri, 'jwks_uri');
    const { ok, status, fields } = await network.get(url);
    if (!ok || !Array.isArray(fields?.keys)) {
      throw new AuthError(`${quoted(url)} answered ${status}, without the issuer's keys.`);
    }
    this.#keys = fields.keys.slice(0, MAX_KEYS).map((jwk) => ({ jwk: { ...jwk }, imported: {} }));
    this.#fetchedAt = Date.now();
    this.#isFailing = false;
  }
}

async function passes(keys: Published[], alg: Algorithm, kid: unknown, test: (key: Key) => Promise<boolean>) {
  for (const { jwk, imported } of keys) {
    if (kid !== undefined && jwk.kid !== kid) continue;
    imported[alg] ??= importKey(jwk, alg);
    const key = await imported[alg];
    if (key && (await test(key))) return true;
  }
  return false;
}

/** Nothing if the key is of another kind, is published for another use, or is too weak. */
async function importKey({ kty, crv, n, e, x, y, use = 'sig', alg: keyAlg }: Fields, alg: Algorithm) {
  if (use !== 'sig' || (keyAlg ?? alg) !== alg) return undefined;
  const jwk = { kty, crv, n, e, x, y } as { kty: string };
  const key = await crypto.subtle.importKey('jwk', jwk, ALGORITHMS[alg], false, ['verify']).catch(() => undefined);
  const { modulusLength = MIN_RSA_BITS } = (key?.algorithm ?? {}) as { modulusLength?: number };
  return modulusLength >= MIN_RSA_BITS ? key : undefined;
}
