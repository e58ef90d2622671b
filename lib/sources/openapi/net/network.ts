import { isIP } from 'node:net';
import { isRead } from '../document/operations.ts';
import type { OpenApiOptions, Resolver } from '../options.ts';
import { percentDecode } from '../request/styles.ts';
import { isPublicAddress, lookupWith, notPublic, systemResolver } from './addresses.ts';
import {
  type Bounds,
  decompress,
  exchange,
  type HttpRequest,
  type HttpResponse,
  hostOf,
  type Pool,
} from './exchange.ts';

const MAX_REDIRECTS = 5;
/** Below the five seconds after which common servers close an idle connection. */
const IDLE_MS = 4000;

export interface Sending extends Bounds {
  /** Which hosts need not be public. A caller can steer an API's redirects, so a call trusts only its first port. */
  trust: 'none' | 'first' | 'any';
  /** Credentials, which are taken out of a redirect to another origin if the server copies them into its query. */
  secrets?: string[];
  /** Stored values that went into the request. A redirect that would carry one to another origin is not followed. */
  bound?: string[];
}

export const isRedirect = (status: number): boolean => [301, 302, 303, 307, 308].includes(status);

export const isWeb = ({ protocol }: URL): boolean => protocol === 'http:' || protocol === 'https:';

/** The request that a redirect asks for, or nothing where the redirect itself is the answer. */
function follow(
  request: HttpRequest,
  { status, headers }: HttpResponse,
  { secrets = [], bound = [] }: Sending,
): HttpRequest | undefined {
  if (!isRedirect(status) || !headers.location || !URL.canParse(headers.location, request.url.href)) return;
  const url = new URL(headers.location, request.url);
  if (!isWeb(url)) return;
  const { method } = request;
  const isSameOrigin = url.origin === request.url.origin;
  if (isSameOrigin && (status > 303 || isRead(method))) return { ...request, url };
  // A write goes on only to fetch its result: to repeat it as a GET elsewhere would report a success that never was.
  if (!isRead(method) && status !== 303 && !(status === 302 && method === 'POST' && isSameOrigin)) return;
  const { 'content-type': _, ...kept } = request.headers;
  const next = { method: isRead(method) ? method : 'GET', url };
  if (isSameOrigin) return { ...next, headers: kept };
  for (const [name, value] of [...url.searchParams]) if (secrets.includes(value)) url.searchParams.delete(name);
  const parts = [...url.pathname.split('/').map(percentDecode), ...url.searchParams.values()];
  // An address inside the address is encoded twice.
  const readings = [...parts, percentDecode(url.href), percentDecode(percentDecode(url.href))];
  const isCarried = (value: string) =>
    value.length < 8 ? value !== '' && parts.includes(value) : readings.some((part) => part.includes(value));
  return [...secrets, ...bound].some(isCarried) ? undefined : { ...next, headers: { accept: '*/*' } };
}

/** The gateway's only way out. It judges each address as it connects, and follows redirects under the same rule. */
export class Network {
  readonly #allowed: Set<string>;
  readonly #resolver: Resolver;
  readonly #pools = new Map<string, Pool>();

  constructor({ allowHosts = [], resolver = systemResolver }: OpenApiOptions) {
    this.#allowed = new Set(allowHosts.map((host) => host.toLowerCase().replace(/^https?:\/\/|\/.*$/g, '')));
    this.#resolver = resolver;
  }

  async send(first: HttpRequest, sending: Sending): Promise<HttpResponse> {
    let request = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const { url } = request;
      const isOpen =
        sending.trust === 'any' || (sending.trust === 'first' && url.host === first.url.host) || this.#allows(url);
      // An IP address is never looked up, so the resolver's guard would not see it.
      if (!isOpen && isIP(hostOf(url)) && !isPublicAddress(hostOf(url))) throw notPublic(url.host);
      const pool = this.#pools.get(url.protocol + isOpen) ?? (await this.#openPool(url.protocol, isOpen));
      const response = await exchange(pool, request, sending);
      const next = follow(request, response, sending);
      if (!next) return response.headers['content-encoding'] ? decompress(response, sending.maxBytes) : response;
      request = next;
    }
    throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
  }

  #allows({ hostname, port, protocol }: URL): boolean {
    return this.#allowed.has(hostname) || this.#allowed.has(`${hostname}:${port || (protocol === 'http:' ? 80 : 443)}`);
  }

  /** Guarded and open requests keep separate pools, or a guarded one could reuse a connection that it may not make. */
  async #openPool(protocol: string, isOpen: boolean): Promise<Pool> {
    const { request, Agent } = protocol === 'https:' ? await import('node:https') : await import('node:http');
    const lookup = lookupWith(this.#resolver, isOpen ? () => true : isPublicAddress);
    const options = { keepAlive: true, timeout: IDLE_MS, lookup };
    const pool = this.#pools.get(protocol + isOpen) ?? { request, agent: new Agent(options) };
    this.#pools.set(protocol + isOpen, pool);
    return pool;
  }
}
