import assert from 'node:assert/strict';
import { announcedUrl } from '../../support/listening.ts';
import type { Row } from '../row.ts';
import { Child, type ChildOptions } from './child.ts';
import { interleave, median, medians, percentile } from './measure.ts';
import { options, wantedOf } from './options.ts';
import { httpWire, stdioWire, type Wire } from './wires.ts';

export interface Call {
  method: string;
  params?: { name?: string; uri?: string; _meta?: object; [key: string]: unknown };
  /** Throws unless this is the right result. */
  check(result: never): void;
  /** How many notifications the call causes. */
  notifications?: number;
}

export interface Serving extends ChildOptions {
  /** Over HTTP the server listens on a free port and prints its URL. */
  transport?: 'stdio' | 'http';
  revision?: string;
  /** Header lines for every HTTP request, each ending in CRLF. */
  headers?: string;
}

export interface Load {
  /** Sent in turn, over and over. */
  calls: Call[];
  inFlight?: number;
}

const MODERN = '2026-07-28';
const clientInfo = { name: 'bench', version: '1.0.0' };
const modernMeta = {
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': clientInfo,
};

/** A server in its own process, with an open connection to it. */
export class Served {
  readonly child: Child;
  #wire: Wire;
  #revision: string;
  #nextId = 0;

  /** Starts `node ...args` and shakes hands, where the revision has a handshake. */
  static async start(args: string[], { transport, revision = '2025-06-18', headers, ...childOptions }: Serving = {}) {
    const child = new Child(args, childOptions);
    const wire = transport === 'http' ? httpWire(await announcedUrl(child.process), headers) : stdioWire(child);
    const served = new Served(child, wire, revision);
    if (revision === MODERN) return served;
    await served.call({
      method: 'initialize',
      params: { protocolVersion: revision, capabilities: {}, clientInfo },
      check: (result: { protocolVersion: string }) => assert.equal(result.protocolVersion, revision),
    });
    const method = 'notifications/initialized';
    await wire.notify({ body: JSON.stringify({ jsonrpc: '2.0', method }), headers: served.#headers({ method }) });
    return served;
  }

  constructor(child: Child, wire: Wire, revision: string) {
    this.child = child;
    this.#wire = wire;
    this.#revision = revision;
  }

  /** Makes one call and checks its answer. */
  async call(call: Call) {
    await this.#run({ calls: [call] }, 0);
  }

  /** Keeps calls in flight for a while: calls for each second of the server's CPU time, and latencies in ms. */
  async load(load: Load, seconds = Number(options.seconds)) {
    if (this.#nextId === 0) await this.call(load.calls[0]); // with no handshake, only an answer shows that it has started
    const before = await this.child.usage();
    const latencies = await this.#run(load, seconds);
    const { cpuMs, peakMiB } = await this.child.usage();
    this.#wire.rest();
    const rate = latencies.length / ((cpuMs - before.cpuMs) / 1000);
    return { count: latencies.length, rate, peakMiB, p50: median(latencies), p99: percentile(latencies, 0.99) };
  }

  stop() {
    this.#wire.rest();
    return this.child.stop();
  }

  #headers({ method, params }: Pick<Call, 'method' | 'params'>) {
    const version = `MCP-Protocol-Version: ${this.#revision}\r\n`;
    if (this.#revision !== MODERN) return method === 'initialize' ? '' : version;
    const name = params?.name ?? params?.uri ?? params?.taskId;
    return `${version}Mcp-Method: ${method}\r\n${name ? `Mcp-Name: ${name}\r\n` : ''}`;
  }

  #prepare(call: Call) {
    const { method, params = {} } = call;
    const sent = this.#revision === MODERN ? { ...params, _meta: { ...modernMeta, ...params._meta } } : params;
    return { call, headers: this.#headers(call), afterId: JSON.stringify({ method, params: sent }).slice(1) };
  }

  async #run({ calls, inFlight = 1 }: Load, seconds: number) {
    const prepared = calls.map((call) => this.#prepare(call));
    const pending = new Map<number, { call: Call; sentAt: number }>();
    const latencies: number[] = [];
    const end = performance.now() + seconds * 1000;
    let notificationsDue = 0;

    const send = () => {
      const id = ++this.#nextId;
      const { call, headers, afterId } = prepared[id % prepared.length];
      pending.set(id, { call, sentAt: performance.now() });
      notificationsDue += call.notifications ?? 0;
      this.#wire.send({ body: `{"jsonrpc":"2.0","id":${id},${afterId}`, headers });
    };
    const answered = new Promise<void>((resolve) => {
      this.#wire.onMessage = (text) => {
        const now = performance.now();
        const { id, method, result } = JSON.parse(text);
        if (method) return void notificationsDue--;
        const request = pending.get(id);
        if (!request || !result) throw new Error(`${this.child.process.spawnargs.slice(3)} sent ${text.slice(0, 500)}`);
        request.call.check(result as never);
        pending.delete(id);
        latencies.push(now - request.sentAt);
        if (now < end) send();
        else if (pending.size === 0) resolve();
      };
    });
    for (let sent = 0; sent < inFlight; sent++) send();
    await Promise.race([answered, this.child.died]);
    assert.ok(notificationsDue <= 0, `${notificationsDue} notifications never came`);
    return latencies;
  }
}

/** V8 optimises code by how often it has run, so a slow server gets longer. Calls that take many ms need no more. */
async function warmUp(served: Served, load: Load) {
  for (let round = 0, calls = 0; round < 10 && calls < 20_000; round++) {
    const { count, rate } = await served.load(load);
    if (round > 0 && rate < 200) return;
    calls += count;
  }
}

/** The row of calls a second for servers that are each started as `node ...args`, warmed up and then raced. */
export async function raceServers(work: string, servers: Record<string, string[]>, job: Serving & Load): Promise<Row> {
  const started: Record<string, Served> = {};
  try {
    for (const [name, args] of wantedOf(servers)) {
      started[name] = await Served.start(args, job);
      await warmUp(started[name], job);
    }
    const samples = await interleave(started, (served) => served.load(job));
    const ours = (figure: 'p50' | 'p99') => medians(samples, (sample) => sample[figure]).plainwire;
    const latency = samples.plainwire && { p50: ours('p50'), p99: ours('p99') };
    return { work, unit: 'calls/s', better: 'higher', results: medians(samples, ({ rate }) => rate), latency };
  } finally {
    await Promise.all(Object.values(started).map((served) => served.stop()));
  }
}
