// The few moves that probes are made of. Every wait in them is bounded.
import { METHOD_NOT_FOUND } from '../../jsonrpc/errors.ts';
import type { JsonObject } from '../../jsonrpc/json.ts';
import { SESSION_HEADER } from '../../protocol/headers.ts';
import { META_CAPABILITIES, META_CLIENT_INFO, META_VERSION } from '../../protocol/meta.ts';
import { findRevision, type Version } from '../../protocol/revisions.ts';
import { subjectOf } from '../../transcript/format.ts';
import { VERSION } from '../../version.ts';
import { about, fields, MODERN } from '../rule.ts';
import { LISTS, type ListMethod } from '../traffic/lists.ts';
import { Connection } from './connection.ts';
import type { HttpOptions } from './http.ts';
import { isAnswered, isDenied, outcomeOf, type Reply, replyOf, type Sent } from './reply.ts';

/** A session as a whole gets this many times the wait for one answer. */
const SESSION_TIMEOUTS = 12;
/** How long something may still take once the server has answered what was sent after it. */
const GRACE_MS = 1000;
/** Requests that run the server's own code, which may rightly take long. */
const WORK = ['tools/call', 'resources/read', 'prompts/get', 'completion/complete'];

export const CLIENT_INFO = { name: 'plainwire-check', version: VERSION };

/** Ends a probe that can learn nothing more. What stopped it has been reported. */
export class Inconclusive extends Error {}

export class Session extends Connection {
  capabilities: JsonObject = {};
  #nextId = 1;
  readonly #deadline = performance.now() + SESSION_TIMEOUTS * this.survey.timeout;

  get isModern(): boolean {
    return this.version === MODERN;
  }

  get grace(): number {
    return Math.min(GRACE_MS, this.survey.timeout);
  }

  /** A request that is harmless and quick in this revision. */
  get idle(): string {
    return this.isModern ? 'server/discover' : 'ping';
  }

  /** A request that the server is sure to know, and of the kind that clients send most. */
  get basic(): string {
    const capability = ['tools', 'prompts', 'resources'].find((name) => this.declares(name));
    return capability ? `${capability}/list` : this.idle;
  }

  declares(capability: string): boolean {
    return Boolean(this.capabilities[capability]);
  }

  /** As far as the list has been read. */
  listed(method: ListMethod): JsonObject[] {
    return this.conversation.lists.latest.get(method)?.items ?? [];
  }

  /** A request as this revision wants it. `meta` changes the `_meta` of a modern one. */
  request(method: string, params?: JsonObject, meta?: JsonObject): JsonObject {
    const modern = { [META_VERSION]: MODERN, [META_CAPABILITIES]: {}, [META_CLIENT_INFO]: CLIENT_INFO, ...meta };
    const all = this.isModern || meta ? { ...params, _meta: { ...fields(params?._meta), ...modern } } : params;
    return { jsonrpc: '2.0', id: this.#nextId++, method, params: all };
  }

  initialize(protocolVersion: string): JsonObject {
    return this.request('initialize', { protocolVersion, capabilities: {}, clientInfo: CLIENT_INFO });
  }

  /** Sends, and waits for all its answers or for the end of its HTTP response. Silence is left for the caller to judge. */
  async exchange(payload: unknown, options?: HttpOptions, ms = this.survey.timeout): Promise<Reply> {
    this.recent = [];
    const sent = this.send(payload, options);
    const { delivery, messages } = sent;
    const isQuiet = this.survey.transport !== 'http' && !messages.some(({ kind }) => kind === 'request');
    if (!isQuiet) await this.until(() => isAnswered(sent) || delivery.isOver || (!messages[0] && delivery.status), ms);
    if (!options) this.#heed(sent);
    return replyOf(sent);
  }

  /** Two ways in which an ordinary HTTP request can fail with no rule broken. */
  #heed({ delivery: { status, failure }, messages: [first] }: Sent): void {
    if (this.survey.transport !== 'http' || !this.version) return;
    if (failure && !status) this.loss ??= { rule: 'unavailable', reason: failure.message };
    const hasExpired = status === 404 && first?.exchange?.headers[SESSION_HEADER];
    if (!hasExpired || first.answer?.error?.code === METHOD_NOT_FOUND) return;
    this.loss ??= { rule: '', reason: 'The server ended the session' };
    this.survey.note(`The server ended a session at ${first.method}, which was not checked in it`);
  }

  /** For a request that must be answered. Where it is not, that is reported, and the probe ends. */
  async ask(method: string, params?: JsonObject, meta?: JsonObject): Promise<Reply> {
    const { silent, timeout } = this.survey;
    const request = this.request(method, params, meta);
    const reply = await this.exchange(request, undefined, silent.has(method) ? this.grace : timeout);
    if (performance.now() > this.#deadline) {
      this.loss ??= { rule: 'unavailable', reason: `The session took over ${(SESSION_TIMEOUTS * timeout) / 1000} s` };
    }
    const denial = `${method} was denied with HTTP ${reply.status}`;
    if (reply.status === 401 && method in LISTS) this.survey.deny(denial);
    else if (isDenied(reply)) this.survey.note(denial);
    else if (reply.isAnswered && !this.loss) return reply;
    else if (!this.loss) await this.#unanswered(request, reply);
    throw new Inconclusive();
  }

  async #unanswered(request: JsonObject, reply: Reply): Promise<void> {
    const { recent, survey } = this;
    const method = request.method as string;
    const { delivery } = reply.sent;
    const fault = about(method, `${subjectOf(request)} got ${outcomeOf(reply)}`);
    if (!survey.silent.has(method) || delivery.isOver) {
      // A gateway's lists wait for the servers behind it.
      const mayBeSlow = (WORK.includes(method) || method in LISTS) && !delivery.isOver;
      this.report(mayBeSlow ? 'slow-answer' : 'no-answer', fault);
    }
    delivery.drop?.();
    if (!delivery.isOver && !WORK.includes(method)) survey.silent.add(method);
    if (method === this.idle || reply.status || (await this.isAlive())) return;
    this.recent = recent;
    this.loss ??= { rule: 'unavailable', reason: `The server stopped answering at ${subjectOf(request)}` };
  }

  /** Whether the server still answers. When it has, it has also read all that went before. */
  async isAlive(): Promise<boolean> {
    const { silent, timeout } = this.survey;
    if (this.loss) return false;
    const sent = this.send(this.request(this.idle));
    await this.until(() => isAnswered(sent) || sent.delivery.isOver, silent.has(this.idle) ? this.grace : timeout);
    this.#heed(sent);
    if (isDenied(sent.delivery)) throw new Inconclusive();
    return isAnswered(sent) && !this.loss;
  }

  /**
   * Sends something that may get no answer, without the long wait: once a later request has been answered, it has
   * only a moment more. Nothing where the server did not survive it.
   */
  async attempt(payload: unknown): Promise<Reply | undefined> {
    if (this.survey.silent.has(this.idle)) throw new Inconclusive();
    const isHttp = this.survey.transport === 'http';
    const { sent } = await this.exchange(payload, undefined, isHttp ? undefined : 0);
    if (isDenied(sent.delivery)) throw new Inconclusive();
    if (!(await this.isAlive())) {
      if (this.loss && this.loss.rule !== 'server-died') throw new Inconclusive();
      // The probe's own finding says it better than a general one.
      this.loss = { rule: '', reason: this.loss?.reason ?? 'The server stopped answering' };
      return undefined;
    }
    if (!isHttp && sent.messages.some(({ kind }) => kind === 'request'))
      await this.until(() => isAnswered(sent), this.grace);
    return replyOf(sent);
  }

  /** Opens the session in `asked`, or in whichever older revision the server offers. It is open if it then has a version. */
  async open(asked: Version): Promise<Reply> {
    const isModern = asked === MODERN;
    this.asked = [asked];
    const reply = await this.exchange(isModern ? this.request('server/discover', {}, {}) : this.initialize(asked));
    const version = isModern ? MODERN : findRevision(reply.result?.protocolVersion)?.version;
    if (!reply.result || !version || (version === MODERN) !== isModern) return reply;
    this.version = version;
    this.capabilities = fields(reply.result.capabilities);
    const { recent } = this;
    if (!isModern) await this.exchange({ jsonrpc: '2.0', method: 'notifications/initialized' });
    this.recent.unshift(...(isModern ? [] : recent));
    return reply;
  }
}
