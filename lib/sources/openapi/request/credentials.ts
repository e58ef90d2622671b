import { loosely } from '../../../text/suggest.ts';
import type { Api } from '../api.ts';
import { type Contract, securitySchemesOf } from '../document/contract.ts';
import { IS_WEB, type OpenApiOptions } from '../options.ts';
import {
  basic,
  Concealer,
  isSecret,
  partsOfHeader,
  secretOfLogin,
  secretsInPath,
  secretsInQuery,
  userInfoHeaders,
  withoutScheme,
} from '../secrets.ts';
import { asText, type Dict, lowerCaseNames } from '../values.ts';

/** A value that the gateway adds to a request. */
export interface Credential {
  in: string;
  /** In lower case for a header. */
  name: string;
  value: string;
  /** It replaces what the caller gave; otherwise it only fills a gap. */
  overrides: boolean;
  /** What replies must not show of it. */
  secrets: string[];
}

export type AuthProfile =
  | { type: 'bearer'; token: string; prefix?: string }
  | { type: 'oauthToken'; accessToken: string; tokenType?: string }
  | { type: 'basic'; username: string; password: string }
  | { type: 'apiKey'; in: 'header' | 'query' | 'cookie'; key: string; value: string };

function credential(location: string, name: string, value: string, overrides: boolean, secret = value): Credential {
  const secrets = [secret, withoutScheme(value)];
  return { in: location, name: location === 'header' ? name.toLowerCase() : name, value, overrides, secrets };
}

const authorization = (value: string, overrides: boolean, secret?: string) =>
  credential('header', 'authorization', value, overrides, secret);

const withPrefix = (prefix: string, token: string): string => `${prefix} ${token.replace(/^bearer /i, '')}`.trim();

export function fromProfile(auth: AuthProfile): Credential {
  if (auth.type === 'apiKey') return credential(auth.in, auth.key, auth.value, true);
  // Some APIs take their key as the user name, with no password.
  if (auth.type === 'basic')
    return authorization(basic(`${auth.username}:${auth.password}`), true, auth.password || auth.username);
  const [prefix = 'Bearer', token] =
    auth.type === 'bearer' ? [auth.prefix, auth.token] : [auth.tokenType, auth.accessToken];
  return authorization(withPrefix(prefix, token), true, token);
}

/** Callers may read their own `token` variable, so replies need not hide it. */
export const fromToken = (token: string): Credential => ({
  ...authorization(withPrefix('Bearer', token), false),
  secrets: [],
});

function fromScheme(scheme: Dict, secret: string): Credential {
  if (scheme.type === 'apiKey') return credential(asText(scheme.in), asText(scheme.name), secret, false);
  const kind = asText(scheme.type === 'http' ? scheme.scheme : scheme.type);
  if (kind.toLowerCase() === 'basic') return authorization(basic(secret), false, secretOfLogin(secret));
  return authorization(
    withPrefix(scheme.type === 'http' && kind.toLowerCase() !== 'bearer' ? kind : 'Bearer', secret),
    false,
  );
}

const fromHeaders = (headers: Record<string, string> = {}): Credential[] =>
  Object.entries(headers).map(([name, value]) => {
    const header = credential('header', name, value, true);
    return { ...header, secrets: isSecret(name, value) ? [...header.secrets, ...partsOfHeader(value)] : [] };
  });

/** The operator's credentials, which serve the operator's document only. */
export class OperatorCredentials {
  /** For the document, which may show them. A short word, such as "admin", is there by chance, and is needed. */
  readonly inDocument: Concealer;
  /** For text that may quote a caller, where hiding a short secret would confirm a guess at it. */
  readonly inAnyReply: Concealer;
  readonly #secrets: Map<string, string>;
  readonly #headers: Credential[];
  readonly #origins: Set<string>;
  readonly #hidden: string[];
  readonly #chosen = new WeakMap<Contract, Credential[]>();

  constructor(options: OpenApiOptions) {
    const { credentials = {}, headers, document, documentHeaders, baseUrl, credentialOrigins = [] } = options;
    this.#secrets = new Map(
      Object.entries(credentials).flatMap(([scheme, secret]) => (secret ? [[loosely(scheme), secret.trim()]] : [])),
    );
    const all = { ...(baseUrl && userInfoHeaders(new URL(baseUrl))), ...lowerCaseNames(headers) };
    this.#headers = fromHeaders(all);
    const addresses = [baseUrl, document].flatMap((one) => (IS_WEB.test(String(one)) ? new URL(String(one)) : []));
    const sent = [all, documentHeaders, ...addresses.map(userInfoHeaders)].flatMap(fromHeaders);
    const hidden = [
      ...[...this.#secrets.values()].flatMap((secret) =>
        secret.includes(':') ? fromScheme({ type: 'basic' }, secret).secrets : secret,
      ),
      ...this.#secrets.values(),
      ...sent.flatMap(({ secrets }) => secrets),
      ...addresses.flatMap((address) => [...secretsInPath(address), ...secretsInQuery(address)]),
    ];
    this.#hidden = [...new Set(hidden)].filter(Boolean);
    const keys = this.#hidden.filter((secret) => !/^[a-z]{1,8}$/i.test(secret));
    this.inDocument = new Concealer(keys);
    this.inAnyReply = new Concealer(keys.filter((key) => key.length >= 12));
    this.#origins = new Set(credentialOrigins.map((origin) => new URL(origin).origin));
  }

  /** The origin whose credentials `origin` gets: the API's own where the operator says so, or else only itself. */
  realmOf(api: Api, origin: string): string {
    return (api.isOperators && this.#origins.has(origin) && api.origin) || origin;
  }

  /** The fixed headers, and the first of the operation's security requirements that can be met in full. */
  for(api: Api, contract: Contract): Credential[] {
    if (!api.isOperators) return [];
    let chosen = this.#chosen.get(contract);
    if (!chosen) {
      const schemes = securitySchemesOf(api.root);
      const isKnown = (name: string) => Object.hasOwn(schemes, name) && this.#secrets.has(loosely(name));
      const names = contract.security.find((all) => all.length > 0 && all.every(isKnown)) ?? [];
      const met = names.map((name) => fromScheme(schemes[name] as Dict, this.#secrets.get(loosely(name)) as string));
      chosen = [...met, ...this.#headers];
      this.#chosen.set(contract, chosen);
    }
    return chosen;
  }

  /** The variables that would feed an operation's security schemes, where none of them is fed. */
  unfed(api: Api, { security }: Contract): string[] {
    const names = security.find((all) => all.length > 0) ?? [];
    const isFed = security.flat().some((name) => this.#secrets.has(loosely(name)));
    return api.isOperators && !isFed
      ? names.map((name) => `OPENAPI_AUTH_${name.replace(/\W/g, '_').toUpperCase()}`)
      : [];
  }

  /** Everything to keep out of a reply from the operator's API, which may echo a key that another call sent. */
  secretsFor(api: Api): string[] {
    return api.isOperators ? this.#hidden : [];
  }
}
