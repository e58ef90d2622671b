import { isObject } from '../../jsonrpc/json.ts';
import { percentDecode, percentEncode } from './request/styles.ts';

export const HIDDEN = '[hidden]';

/** Whether a header or query parameter may be a credential: by its name, or because its value is long and opaque. */
export const isSecret = (name: string, value: string): boolean =>
  /auth|key|token|secret|pass|cookie|sig|session|cred|jwt/i.test(name) ||
  (/^(?=.*\d)[\w+/=%.~-]{16,}$/.test(value) && !/(id|version|accept|agent|type)$/i.test(name));

/** The credentials in the query of an address. */
export const secretsInQuery = ({ searchParams }: URL): string[] =>
  [...searchParams].filter(([name, value]) => isSecret(name, value)).map(([, value]) => value);

/** A long segment that is hexadecimal, or mixes digits with both cases. Names, versions and UUIDs are neither. */
const KEY_SEGMENT = /(?<=\/)(?=[^/]{24})(?:[\da-f]+|(?=[^/]*\d)(?=[^/]*[a-z])(?=[^/]*[A-Z])[^/]+)(?=\/|$)/g;

/** Some APIs take their key as part of the base address. */
export const secretsInPath = ({ pathname }: URL): string[] => pathname.match(KEY_SEGMENT) ?? [];
export const pathWithoutSecrets = ({ pathname }: URL): string => pathname.replace(KEY_SEGMENT, HIDDEN);

/** Of "Bearer abc", the secret is "abc". */
export const withoutScheme = (header: string): string => header.replace(/^[A-Za-z]+ (?=\S+$)/, '');

export const basic = (userAndPassword: string): string => `Basic ${Buffer.from(userAndPassword).toString('base64')}`;

/** The Authorization header that the `user:password@` of an address stands for. */
export const userInfoHeaders = ({ username, password }: URL): Record<string, string> =>
  username || password ? { authorization: basic(percentDecode(`${username}:${password}`)) } : {};

/** An address without the credentials that it may hold. */
export function withoutSecrets(address: URL): string {
  const url = new URL(address);
  url.username = url.password = '';
  url.search = url.search.replace(/(?<=[?&])([^?&=]+)=([^&]*)/g, (pair, name, value) =>
    isSecret(name, value) ? `${name}=${HIDDEN}` : pair,
  );
  return url.href;
}

const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function patternFor(secrets: string[]): RegExp | undefined {
  const spellings = secrets.flatMap((secret) => [
    secret,
    JSON.stringify(secret).slice(1, -1),
    JSON.stringify(secret).slice(1, -1).replaceAll('/', '\\/'),
    percentEncode(secret),
    percentEncode(percentEncode(secret)),
    encodeURIComponent(secret),
    new URLSearchParams({ secret }).toString().slice('secret='.length),
  ]);
  const patterns = [...new Set(spellings)]
    .filter((spelling) => spelling !== '')
    .sort((a, b) => b.length - a.length)
    // A short secret occurs by chance inside other words.
    .map((spelling) =>
      spelling.length < 8 ? `(?<![\\w-])${escapeRegExp(spelling)}(?![\\w-])` : escapeRegExp(spelling),
    );
  return patterns.length > 0 ? new RegExp(patterns.join('|'), 'g') : undefined;
}

/** Blanks secrets in what an API sends back, since some echo what they were sent. */
export class Concealer {
  static #latest = new Concealer([]);
  readonly #secrets: string[];
  readonly #pattern: RegExp | undefined;

  private constructor(secrets: string[]) {
    this.#secrets = secrets;
    this.#pattern = patternFor(secrets);
  }

  /** Most calls have the same secrets as the one before. */
  static of(secrets: string[]): Concealer {
    const latest = Concealer.#latest.#secrets;
    const isSame = latest.length === secrets.length && latest.every((secret, at) => secret === secrets[at]);
    if (!isSame) Concealer.#latest = new Concealer(secrets);
    return Concealer.#latest;
  }

  finds(text: string): boolean {
    return this.#pattern !== undefined && text.search(this.#pattern) !== -1;
  }

  findsInBytes(bytes: Buffer): boolean {
    return this.#secrets.some((secret) => secret.length >= 8 && bytes.includes(secret));
  }

  inText(text: string): string {
    return this.#pattern ? text.replace(this.#pattern, HIDDEN) : text;
  }

  inValue(value: unknown): unknown {
    if (!this.#pattern) return value;
    if (typeof value === 'string') return this.inText(value);
    if (Array.isArray(value)) return value.map((item) => this.inValue(item));
    if (isObject(value)) {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.inText(key), this.inValue(item)]));
    }
    // A key that is all digits may come back as a number.
    const digits = String(value);
    return digits.length > 5 && this.#secrets.includes(digits) ? HIDDEN : value;
  }
}
