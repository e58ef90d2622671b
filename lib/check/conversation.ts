// Follows one connection, live or recorded: which message answers which, and which revision governs each.
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import { HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION } from '../protocol/errors.ts';
import { VERSION_HEADER } from '../protocol/headers.ts';
import { META_CAPABILITIES, META_SERVER_INFO, META_SUBSCRIPTION } from '../protocol/meta.ts';
import { findRevision, VERSIONS, type Version } from '../protocol/revisions.ts';
import { declaredVersion, type Entry, idKey, paramsOf, type Side } from '../transcript/format.ts';
import { remember } from '../transcript/values.ts';
import { fields, MODERN, objects, plain } from './rule.ts';

const LEGACY = VERSIONS.filter((version) => version !== MODERN);
/** Of each thing that is kept about a connection. Where more are seen, rules that need them all stand down. */
const MAX_KEPT = 10_000;

/** By method, the member that holds a list, and the member that tells its items apart. */
export const LISTS = {
  'tools/list': ['tools', 'name'],
  'prompts/list': ['prompts', 'name'],
  'resources/list': ['resources', 'uri'],
  'resources/templates/list': ['resourceTemplates', 'uriTemplate'],
} as const;

export type ListMethod = keyof typeof LISTS;
export type Transport = 'stdio' | 'http';
/** An entry, with its line if it comes from a file. */
export type Noted = Entry & { line?: number };

/** One message in its context. */
export interface Seen {
  entry: Noted;
  from: Side;
  kind: 'request' | 'notification' | 'response' | 'invalid';
  message: JsonObject;
  /** Its own, or that of the request that it answers. So are `params`. */
  method: string;
  params: JsonObject;
  result?: JsonObject;
  error?: JsonObject;
  /** The revisions that it may be in. A rule is broken only if it is broken in all of them. */
  versions: readonly Version[];
  conversation: Conversation;
  exchange?: Exchange;
  /** The request that a response answers, that progress is about, or that opened a subscription. */
  request?: Seen;
  answer?: Seen;
  /** Of a request: the last notification about it. */
  notice?: Seen;
}

export interface Exchange {
  method: string;
  request: Noted;
  headers: Record<string, string>;
  messages: Seen[];
  conversation: Conversation;
  response?: Noted;
  status: number;
  responseHeaders: Record<string, string>;
}

export interface Listing {
  method: ListMethod;
  items: JsonObject[];
  pages: Seen[];
}

export interface Observer {
  message(seen: Seen): void;
  junk(entry: Noted, conversation: Conversation): void;
  http(exchange: Exchange, versions: readonly Version[]): void;
  list(listing: Listing): void;
}

/** What is known of a server over all its connections. */
export interface Known {
  isModern?: boolean;
  capabilities?: JsonObject;
  info?: JsonObject;
}

/** What one side has done so far. */
class Party {
  readonly pending = new Map<string, Seen>();
  /** The first ids to be answered, which are those that a counter that starts over would give again. */
  readonly answered = new Set<string>();
  readonly cancelled = new Map<string, true>();
  readonly byProgressToken = new Map<string, Seen>();
  /** Junk that it has sent, for which an error with no id is in order. */
  unreadable = 0;
  /** Whether the only such junk is text that is not JSON. */
  isAwaitingParseError = false;
  /** Its last notification, until a later request has been answered. */
  notified: Seen | undefined;
  capabilities: JsonObject | undefined;
  askedSinceNotifying = new WeakSet<Seen>();

  sentUnreadable(isText = false): void {
    this.isAwaitingParseError = this.unreadable++ === 0 && isText;
  }
}

export class Conversation {
  readonly client = new Party();
  readonly server = new Party();
  readonly known: Known;
  /** By method: the latest reading of each list, and the latest that reached its end. */
  readonly lists = new Map<string, Listing>();
  readonly wholeLists = new Map<string, Listing>();
  readonly tools = new Map<unknown, JsonObject>();
  readonly latest: { [side in Side]?: Noted } = {};
  transport: Transport | undefined;
  /** Whether it is all here, from its first message. */
  isWhole = false;
  /** The `initialize` request. */
  handshake: Seen | undefined;
  agreed: readonly Version[] | undefined;
  isInitialized = false;
  hasModernRequests = false;
  /** Whether it is on HTTP+SSE. */
  isOldHttp = false;
  readonly #observer: Observer;
  readonly #exchanges = new Map<unknown, Exchange>();
  #entries = 0;

  constructor(observer: Observer, known: Known, transport: Transport | undefined) {
    this.#observer = observer;
    this.known = known;
    this.transport = transport;
  }

  /** The revisions that the connection may be in. */
  get versions(): readonly Version[] {
    const modern = this.hasModernRequests && this.known.isModern;
    if (this.agreed) return modern ? [MODERN, ...this.agreed] : this.agreed;
    return modern && !this.handshake ? [MODERN] : VERSIONS;
  }

  peerOf = (side: Side) => (side === 'client' ? this.server : this.client);

  /** What the client has declared for this message. */
  clientCapabilities({ params, versions }: Seen): JsonObject | undefined {
    return versions[0] === MODERN ? fields(fields(params._meta)[META_CAPABILITIES]) : this.client.capabilities;
  }

  add(entry: Noted): Seen[] {
    const exchange = this.#exchangeOf(entry);
    const { from, message } = entry;
    // The body of a refusal may come from a proxy or a framework, and need not be JSON-RPC.
    const isRefusal = from === 'server' && (exchange?.status ?? 0) >= 300;
    const isAcknowledgement =
      from === 'server' &&
      exchange !== undefined &&
      (this.isOldHttp ? exchange.method === 'POST' : !asksAnything(exchange));
    const values = Array.isArray(message) && message.length > 0 ? message : 'message' in entry ? [message] : [];
    const seen: Seen[] = [];
    if ((isRefusal || isAcknowledgement) && !values.some((value) => 'jsonrpc' in fields(value))) values.length = 0;
    else if (entry.event !== 'close' && (entry.text !== undefined || entry.event || !values.every(resemblesMessage))) {
      this[from].sentUnreadable(Boolean(entry.text) && !entry.event);
      this.#observer.junk(entry, this);
    }
    for (const value of values.filter(resemblesMessage)) seen.push(this.#message(entry, value, exchange));
    if (from === 'client') exchange?.messages.push(...seen.slice(0, MAX_KEPT));
    if (from === 'client' && Array.isArray(message)) this.client.sentUnreadable();
    if (exchange?.response === entry) this.#responded(exchange);
    if (exchange?.status && isOver(exchange)) this.#exchanges.delete(entry.http?.exchange);
    this.latest[from] = entry;
    return seen;
  }

  #exchangeOf(entry: Noted): Exchange | undefined {
    const isFirst = this.#entries++ === 0;
    if (!entry.http) return undefined;
    const { exchange: key, method, status, headers = {} } = entry.http;
    this.transport = 'http';
    // HTTP+SSE opens with a GET, and has none of the rules of Streamable HTTP.
    this.isOldHttp ||= isFirst && method === 'GET';
    if (key === undefined) return undefined;
    if (entry.from === 'client' && method) {
      const started = { method, request: entry, headers, messages: [], status: 0, responseHeaders: {} };
      remember(this.#exchanges, key, { ...started, conversation: this }, MAX_KEPT);
    }
    const exchange = this.#exchanges.get(key);
    if (exchange && status) Object.assign(exchange, { response: entry, status, responseHeaders: headers });
    return exchange;
  }

  #responded(exchange: Exchange): void {
    const [first] = exchange.messages;
    if (!this.isOldHttp) this.#observer.http(exchange, first ? this.#answerVersions(first) : this.versions);
    if (exchange.status < 300) return;
    // A refused request was never made, so its id may come again.
    for (const { message } of exchange.messages) this.client.pending.delete(idKey(message.id));
  }

  #message(entry: Noted, message: JsonObject, exchange: Exchange | undefined): Seen {
    const { from } = entry;
    const { id, method, result, error } = message;
    const isCall = typeof method === 'string';
    const isResponse = !('method' in message) && ('result' in message || 'error' in message);
    const seen: Seen = {
      entry,
      from,
      kind: isResponse ? 'response' : isCall ? (id === undefined ? 'notification' : 'request') : 'invalid',
      message,
      method: isCall ? method : '',
      params: paramsOf(message),
      versions: this.versions,
      conversation: this,
      exchange,
    };
    if (isResponse) {
      seen.result = isObject(result) ? result : undefined;
      seen.error = isObject(error) ? error : undefined;
      this.#placeResponse(seen);
    } else this.#placeCall(seen);
    this.#observer.message(seen);
    if (isResponse) this.#afterResponse(seen);
    else this.#afterCall(seen);
    return seen;
  }

  #placeCall(seen: Seen): void {
    const { from, method, params, message, exchange } = seen;
    const declared = from === 'client' ? declaredVersion(message) : undefined;
    if (declared !== undefined) {
      this.hasModernRequests = true;
      this.isWhole ||= this.#entries === 1;
      seen.versions = declared === MODERN ? [MODERN] : [];
    } else if (from === 'client' && method === 'initialize') {
      this.handshake = seen;
      this.isWhole = true;
      this.hasModernRequests = false;
      seen.versions = legacy(params.protocolVersion) ?? LEGACY;
    } else if (!this.agreed && !this.handshake) {
      const header = findRevision(exchange?.headers[VERSION_HEADER]);
      if (header) seen.versions = [header.version];
      else if (from === 'client' && !this.hasModernRequests) seen.versions = LEGACY;
    } else if (from === 'client') seen.versions = this.agreed ?? LEGACY;

    const { pending, byProgressToken } = this.peerOf(from);
    const subscription = fields(params._meta)[META_SUBSCRIPTION];
    if (method === 'notifications/progress') seen.request = byProgressToken.get(idKey(params.progressToken));
    else if (subscription !== undefined) seen.request = pending.get(idKey(subscription));
    // What a server says before its first answer may be meant for a client of any revision, as a log of its start is.
    const isUnprompted = exchange ? !this.known.isModern : this.client.answered.size === 0 && !this.handshake;
    if (from === 'server' && isUnprompted && !seen.request && seen.versions[0] === MODERN) seen.versions = VERSIONS;
  }

  #afterCall(seen: Seen): void {
    const { from, kind, method, params, message } = seen;
    const party = this[from];
    const token = fields(params._meta).progressToken;
    if (kind === 'invalid' || message.jsonrpc !== '2.0' || !isObject(message.params ?? {})) party.sentUnreadable();
    else if (kind === 'request' && !isId(message.id)) party.sentUnreadable();
    if (kind === 'notification') {
      party.notified = seen;
      party.askedSinceNotifying = new WeakSet();
    } else if (message.id !== undefined) {
      remember(party.pending, idKey(message.id), seen, MAX_KEPT);
      party.askedSinceNotifying.add(seen);
      if (token !== undefined) remember(party.byProgressToken, idKey(token), seen, MAX_KEPT);
      if (party.pending.size === MAX_KEPT || party.byProgressToken.size === MAX_KEPT) this.isWhole = false;
    }
    if (seen.request) seen.request.notice = seen;
    if (method === 'initialize') party.capabilities = fields(params.capabilities);
    else if (method === 'notifications/initialized') this.isInitialized = true;
    else if (method === 'notifications/cancelled') remember(party.cancelled, idKey(params.requestId), true, MAX_KEPT);
    else if (method === 'notifications/tools/list_changed') this.tools.clear();
  }

  #placeResponse(seen: Seen): void {
    const { result, error } = seen;
    const request = this.#requestFor(seen);
    if (!request) return;
    Object.assign(seen, { request, method: request.method, params: request.params });
    const isModernError = [HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION].includes(error?.code as number);
    const isModernResult = result?.resultType !== undefined || result?.supportedVersions !== undefined;
    const isModernRequest = declaredVersion(request.message) !== undefined;
    if (isModernRequest && (isModernResult || isModernError)) this.known.isModern = true;
    if (isModernRequest && isModernError) seen.versions = [MODERN];
    else if (request.method === 'initialize' && result) {
      const { protocolVersion } = result;
      seen.versions = legacy(protocolVersion) ?? (typeof protocolVersion === 'string' ? [] : LEGACY);
    } else seen.versions = this.#answerVersions(request);
  }

  /** A response with a wrong id is still paired where that is safe, so that one fault is not reported as two. */
  #requestFor({ from, message: { id }, exchange }: Seen): Seen | undefined {
    const { pending, unreadable, notified } = this.peerOf(from);
    const exact = pending.get(idKey(id));
    if (exact) return exact;
    const [posted, more] = exchange?.messages ?? [];
    if (from === 'server' && posted?.kind === 'request' && !more && !posted.answer) return posted;
    if (isId(id)) return pending.get(idKey(typeof id === 'string' ? Number(id) : `${id}`));
    return pending.size === 1 && !unreadable && !notified ? pending.values().next().value : undefined;
  }

  /** An older server may answer a modern request in its own way, so it is held to no revision until it shows one. */
  #answerVersions({ versions, answer }: Seen): readonly Version[] {
    return answer?.versions ?? (versions[0] === MODERN && !this.known.isModern ? VERSIONS : versions);
  }

  #afterResponse(seen: Seen): void {
    const { from, request, method, result, exchange } = seen;
    const asker = this.peerOf(from);
    if (!request) {
      if (asker.unreadable > 0 && !isId(seen.message.id)) asker.unreadable--;
      asker.isAwaitingParseError = false;
      return;
    }
    const key = idKey(request.message.id);
    request.answer = seen;
    asker.pending.delete(key);
    if (asker.askedSinceNotifying.has(request)) asker.notified = undefined;
    if ((exchange?.status ?? 0) < 300 && asker.answered.size < MAX_KEPT) asker.answered.add(key);
    if (!result || from === 'client') return;
    const info = result.serverInfo ?? fields(result._meta)[META_SERVER_INFO];
    if (isObject(info)) this.known.info ??= info;
    if (method === 'initialize') {
      this.agreed = seen.versions;
      this.server.capabilities = fields(result.capabilities);
    } else if (method === 'server/discover' && this.known.isModern) {
      this.known.capabilities = fields(result.capabilities);
    } else if (Object.hasOwn(LISTS, method)) this.#page(seen, method as ListMethod, result);
  }

  #page(seen: Seen, method: ListMethod, result: JsonObject): void {
    const { cursor } = seen.params;
    const items = objects(result[LISTS[method][0]]);
    if (method === 'tools/list') for (const tool of items) remember(this.tools, plain(tool.name), tool, MAX_KEPT);
    if (cursor === undefined) this.lists.set(method, { method, items: [], pages: [] });
    const listing = this.lists.get(method);
    if (!listing || listing.pages.at(-1)?.result?.nextCursor !== cursor || listing.pages.length === MAX_KEPT) return;
    listing.pages.push(seen);
    for (const item of items) listing.items.push(item);
    if (typeof result.nextCursor === 'string') return;
    this.wholeLists.set(method, listing);
    this.#observer.list(listing);
  }
}

export const isId = (id: unknown) => typeof id === 'string' || typeof id === 'bigint' || Number.isInteger(id);

const legacy = (version: unknown) => (LEGACY.some((one) => one === version) ? [version as Version] : undefined);

/** A line of a JSON log has none of these, though it may have an `error` or a `method`. */
const resemblesMessage = (value: unknown): value is JsonObject =>
  isObject(value) &&
  ('jsonrpc' in value || ('id' in value && ['method', 'result', 'error'].some((key) => key in value)));

export const typeOf = ({ responseHeaders }: Exchange) =>
  responseHeaders['content-type']?.split(';')[0]?.trim().toLowerCase();

const isOver = (exchange: Exchange) =>
  typeOf(exchange) !== 'text/event-stream' ||
  (exchange.messages.length > 0 && exchange.messages.every(({ answer }) => answer));

/** Whether messages are due in its response. */
const asksAnything = (exchange: Exchange) =>
  typeOf(exchange) === 'text/event-stream' || exchange.messages.some(({ kind }) => kind === 'request');
