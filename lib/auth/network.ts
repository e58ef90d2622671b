import { isObject } from '../jsonrpc/json.ts';
import { isLoopback } from '../transport/loopback.ts';
import { AuthError, quoted } from './error.ts';

const TIMEOUT_MS = 15_000;
const MAX_BODY_BYTES = 1024 * 1024;
const MAX_REDIRECTS = 3;

export type Fields = Record<string, unknown>;

export interface NetworkOptions {
  /** Permits plain HTTP to other machines, which shows tokens to the network. For development only. */
  allowHttp?: boolean;
  /** Sends the requests for metadata, keys and tokens, in place of the global `fetch`. */
  fetch?: typeof fetch;
}

export interface Answer {
  status: number;
  ok: boolean;
  /** The body, if it is a JSON object. */
  fields: Fields | undefined;
}

export function parseFields(json: string): Fields | undefined {
  try {
    const value = JSON.parse(json);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function stringsIn(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
}

// `URL` has already rewritten octal, hexadecimal and shortened addresses.
const isNumeric = ({ hostname }: URL) => /^[\d.]+$|^\[/.test(hostname);
const isLocal = (url: URL) => isLoopback(url.hostname) || /\.localhost\.?$/.test(url.hostname);
/** Ranks this machine above a numeric address, which may be a private one, and that above a name. */
const inwardness = (url: URL) => (isLocal(url) ? 2 : Number(isNumeric(url)));

/** Parses an address, and refuses one at which credentials would cross a network in the clear. */
export function secureAddress(text: unknown, what: string, { allowHttp }: NetworkOptions): URL {
  if (typeof text !== 'string' || !URL.canParse(text)) {
    throw new AuthError(`The ${what} must be an absolute URL, not ${quoted(text)}.`);
  }
  const url = new URL(text);
  const mayBePlain = isLoopback(url.hostname) || allowHttp === true;
  if (url.protocol !== 'https:' && !(url.protocol === 'http:' && mayBePlain)) {
    throw new AuthError(
      `The ${what} ${quoted(url)} must use https. In development, allowHttp (--allow-http) permits http.`,
    );
  }
  if (url.username || url.password) throw new AuthError(`The ${what} must not hold a user name or password.`);
  return url;
}

/** Requests to the addresses that one party names: an MCP server for a client, an issuer for a resource server. */
export class Network {
  readonly #party: URL;
  readonly #options: NetworkOptions;
  readonly #trustedOrigin: string | undefined;

  /** The `issuer` is the user's own word, so the party may name addresses there. */
  constructor(party: URL, options: NetworkOptions & { issuer?: string }) {
    this.#party = party;
    this.#trustedOrigin = options.issuer && URL.canParse(options.issuer) ? new URL(options.issuer).origin : undefined;
    this.#options = options;
  }

  /**
   * Parses an address and refuses an unsafe one. A party with a public name may name only other such hosts, over TLS,
   * so it cannot steer a request to this machine or to a service on the private network.
   */
  address(text: unknown, what: string): URL {
    const url = secureAddress(text, what, this.#options);
    if (inwardness(url) > inwardness(this.#party) && url.origin !== this.#trustedOrigin) {
      throw new AuthError(
        `${this.#party.host} may not name the local or numeric address ${quoted(url)} as ${what}. ` +
          'If that is an issuer you trust, give it as the issuer (--issuer).',
      );
    }
    return url;
  }

  /** Fetches a public document, holding each redirect to the rules of {@link address}. */
  async get(url: URL, redirects = 0): Promise<Answer> {
    const response = await this.send(url, { headers: { accept: 'application/json' } });
    const answer = await read(response, url);
    const location = response.headers.get('location');
    if (location === null || response.status < 300 || response.status > 399) return answer;
    if (redirects === MAX_REDIRECTS) throw new AuthError(`${url.origin} redirects more than ${MAX_REDIRECTS} times.`);
    const target = URL.canParse(location, url.href) ? new URL(location, url).href : location;
    return this.get(this.address(target, 'redirect target'), redirects + 1);
  }

  /** Posts credentials, and so follows no redirect. */
  async post(url: URL, body: string | URLSearchParams, headers: Record<string, string>): Promise<Answer> {
    const request = { method: 'POST', body, headers: { accept: 'application/json', ...headers } };
    return read(await this.send(url, request), url);
  }

  async send(url: URL, request: RequestInit): Promise<Response> {
    const send = this.#options.fetch ?? fetch;
    try {
      return await send(url, { ...request, redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
    } catch (error) {
      throw unreachable(url, error);
    }
  }
}

function unreachable(url: URL, error: unknown): AuthError {
  const { message, cause } = error as Error & { cause?: Error };
  return new AuthError(`No answer from ${url.origin} (${cause?.message || message}). Check the address and try again.`);
}

async function read(response: Response, url: URL): Promise<Answer> {
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      size += chunk.length;
      if (size > MAX_BODY_BYTES) throw new AuthError(`${url.origin} answered with more than ${MAX_BODY_BYTES} bytes.`);
      stream.enqueue(chunk);
    },
  });
  try {
    const text = await new Response(response.body?.pipeThrough(bounded)).text();
    return { status: response.status, ok: response.ok, fields: parseFields(text) };
  } catch (error) {
    throw error instanceof AuthError ? error : unreachable(url, error);
  }
}
