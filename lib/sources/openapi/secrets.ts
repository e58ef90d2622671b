import { isObject } from '../../jsonrpc/json.ts';
import { percentDecode, percentEncode } from './request/styles.ts';

export const HIDDEN = '[hidden]';

/** Of "Bearer abc", the secret is "abc". */
export const withoutScheme = (header: string): string => header.replace(/^[A-Za-z]+ (?=\S+$)/, '');

/** Whether a header or query parameter may be a credential: by its name, or because its value is long and opaque. */
export const isSecret = (name: string, value: string): boolean =>
  /auth|key|token|secret|pass|cookie|sig|session|cred|jwt/i.test(name) ||
  (/^(?=.*\d)[\w+/=%.~-]{16,}$/.test(withoutScheme(value)) && !/(id|version|accept|agent|type)$/i.test(name));

/** Some APIs take their key as the user name, with no password. */
export const secretOfLogin = (userAndPassword: string): string => userAndPassword.replace(/^[^:]*:(?=.)|:$/, '');

/** Words with separators, such as a host or a time zone. */
const PHRASE = /^[A-Z]?[a-z]+([./_-][A-Z]?[a-z]+)+$/;

/** What an API may echo of a secret header once it has parsed it: a password, or a member such as one cookie. */
export function partsOfHeader(value: string): string[] {
  if (/^basic /i.test(value)) return [secretOfLogin(Buffer.from(withoutScheme(value), 'base64').toString())];
  // A short one is a setting, as in `has_session=1` or `oauth_version="1.0"`, and hiding it would garble responses.
  return [...value.matchAll(/([\w.-]+)="?([^\s;,"=][^\s;,"]*)/g)].flatMap(([, name = '', part = '']) =>
    (isSecret(name, part) ? part.length >= 6 : part.length >= 12 && !PHRASE.test(part)) ? part : [],
  );
}

/** A key may also be a whole part of a query, with no name. */
const QUERY_PART = /(?<=[?&])([^&=]+=(?!=?(?:&|$)))?([^&]+)/g;

/** The credentials in the query of an address, as written and as read. */
export const secretsInQuery = ({ search }: URL): string[] =>
  [...search.matchAll(QUERY_PART)].flatMap(([, label = '', value = '']) =>
    isSecret(label.slice(0, -1), value) ? [value, percentDecode(value), percentDecode(value.replaceAll('+', ' '))] : [],
  );

/** A segment of a path, without the extension of a document. */
const SEGMENT = /(?<=\/)[^/]+?(?=(\.json|\.ya?ml)?(\/|$))/g;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/gi;

/** It has a long unbroken run with several digits, or is longer and mixes digits with both cases. No name or UUID does. */
const isKey = (segment: string): boolean =>
  segment.split(/[\W_]/).some((run) => run.length >= 16 && /(\d.*){2}/.test(run)) ||
  /^(?=.{24})(?=.*\d)(?=.*[a-z])(?=.*[A-Z])/.test(segment);

/** Some APIs take their key as part of the path. */
export const secretsInPath = ({ pathname }: URL): string[] =>
  (pathname.match(SEGMENT) ?? []).filter(isKey).flatMap((key) => [key, percentDecode(key)]);

export const pathWithoutSecrets = ({ pathname }: URL): string =>
  pathname.replace(SEGMENT, (segment) => (isKey(segment) ? HIDDEN : segment));

export const basic = (userAndPassword: string): string => `Basic ${Buffer.from(userAndPassword).toString('base64')}`;

/** The Authorization header that the `user:password@` of an address stands for. */
export const userInfoHeaders = ({ username, password }: URL): Record<string, string> =>
  username || password ? { authorization: basic(percentDecode(`${username}:${password}`)) } : {};

/** A document's address without the credentials that it may hold. In the operator's, a UUID may be all that guards it. */
export function withoutSecrets(address: URL, isOperators = false): string {
  const url = new URL(address);
  url.username = url.password = '';
  if (isOperators && url.protocol !== 'file:') url.pathname = pathWithoutSecrets(url).replace(UUID, HIDDEN);
  url.search = url.search.replace(QUERY_PART, (part, label = '', value) =>
    isSecret(label.slice(0, -1), value) ? label + HIDDEN : part,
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

  constructor(secrets: string[]) {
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

  get isEmpty(): boolean {
    return this.#pattern === undefined;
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
