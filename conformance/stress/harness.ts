// PLAINWIRE_STRESS=full runs these specs at full size, which takes minutes. By default they are small.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { LEGACY, MODERN, modernMeta } from '../../spec/support/wire.ts';

export const size = (small, full) => (process.env.PLAINWIRE_STRESS === 'full' ? full : small);

const HEAP_CAP_MIB = 192;

/** A server in a process whose heap is capped. The test fails if that process has crashed, or printed anything. */
export async function startServer(t, transport, options = {}) {
  const child = fork(join(import.meta.dirname, 'server.js'), [transport, JSON.stringify(options)], {
    execArgv: ['--expose-gc', `--max-old-space-size=${HEAP_CAP_MIB}`],
    env: {},
    silent: true,
  });
  const stderr = text(child.stderr);
  const exited = once(child, 'exit');
  const report = async () => {
    const died = exited.then(async () => assert.fail(`The server has died\n${await stderr}`));
    return (await Promise.race([once(child, 'message'), died]))[0];
  };
  const agent = new Agent({ keepAlive: true });
  t.after(async () => {
    child.kill('SIGKILL');
    agent.destroy();
    // The host of the fetch adapter prints the error with which a stream is cut off.
    assert.equal((await stderr).replace(/^Error: The client is not reading its stream\n( +at .*\n)*/, ''), '');
  });
  const { port } = await report();
  const ask = (wantsMemory) => {
    child.send(wantsMemory);
    return report();
  };
  return {
    child,
    exited,
    port,
    agent,
    hanging: async () => (await ask(false)).hanging,
    /** What it holds after a collection, on the heap and in buffers. */
    mib: async () => (await ask(true)).mib,
  };
}

/** The streams that legacy clients could resume are kept until there are 20,000, which only a full run comes near. */
export const WITH_REPLAY_MIB = size(2, 10);

export async function assertFlat(t, server, before, allowedMib = 2) {
  const after = await server.mib();
  t.diagnostic(`memory: ${before.toFixed(1)} MiB, then ${after.toFixed(1)}`);
  assert.ok(after - before < allowedMib, `Memory grew from ${before.toFixed(1)} to ${after.toFixed(1)} MiB`);
}

/** Runs `job(0)` to `job(count - 1)`, that many at a time. */
export async function repeat(count, atOnce, job) {
  let next = 0;
  const work = async () => {
    while (next < count) await job(next++);
  };
  await Promise.all(Array.from({ length: atOnce }, work));
}

export const toolCall = (name, args) => ['tools/call', { name, arguments: args, _meta: { progressToken: 1 } }];

/** One client's side of the wire. It builds requests, and its subclasses carry them. */
class Client {
  lastId = 0;

  constructor(server, revision) {
    Object.assign(this, { server, revision });
  }

  async open() {
    if (this.revision === LEGACY)
      await this.call('initialize', { protocolVersion: LEGACY, capabilities: { elicitation: {} } });
    return this;
  }

  encode(method, params = {}) {
    const _meta = this.revision === MODERN ? modernMeta({ elicitation: {} }, params._meta) : params._meta;
    return JSON.stringify({ jsonrpc: '2.0', id: ++this.lastId, method, params: { ...params, _meta } });
  }
}

export class StdioClient extends Client {
  #waiting = new Map();

  open() {
    createInterface(this.server.child.stdout).on('line', (line) => {
      const answer = JSON.parse(line);
      if (answer.method) return;
      this.#waiting.get(answer.id)(answer);
      this.#waiting.delete(answer.id);
    });
    this.server.exited.then(() => {
      for (const resolve of this.#waiting.values()) resolve('The server has died');
    });
    return super.open();
  }

  /** `write` may send the line in a way of its own. */
  call(method, params, write = (line) => this.server.child.stdin.write(line)) {
    const line = `${this.encode(method, params)}\n`;
    const answer = new Promise((resolve) => this.#waiting.set(this.lastId, resolve));
    write(line);
    return answer;
  }
}

export class HttpClient extends Client {
  headers(method, { name, uri } = {}) {
    const mirrored = { 'mcp-method': method, 'mcp-name': name ?? uri };
    const all = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': this.revision,
      'mcp-session-id': this.session,
      ...(this.revision === MODERN && mirrored),
    };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  }

  /** Resolves to the response, once its head has come. */
  send(verb, method, params) {
    const { port, agent } = this.server;
    const options = {
      host: '127.0.0.1',
      port,
      agent,
      path: '/mcp',
      method: verb,
      headers: this.headers(method, params),
    };
    return new Promise((resolve, reject) => {
      request(options, resolve)
        .on('error', reject)
        .end(method && this.encode(method, params));
    });
  }

  async call(method, params) {
    const sent = this.send('POST', method, params);
    const id = this.lastId;
    const response = await sent;
    this.session ??= response.headers['mcp-session-id'];
    const body = await text(response);
    const answer = JSON.parse(body.startsWith('{') ? body : body.slice(body.lastIndexOf('data: ') + 6));
    assert.equal(answer.id, id, body.slice(0, 300));
    return answer;
  }

  /** The request as it goes over a socket. */
  raw(method, params) {
    const body = this.encode(method, params);
    const headers = { host: 'localhost', ...this.headers(method, params), 'content-length': Buffer.byteLength(body) };
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    return `POST /mcp HTTP/1.1\r\n${lines.join('')}\r\n${body}`;
  }
}

export const connectTo = (server, revision) => new (server.port ? HttpClient : StdioClient)(server, revision).open();

export async function assertServes(client) {
  const answer = await client.call(...toolCall('echo', { nonce: 'alive' }));
  assert.equal(answer.result?.content[0].text, 'alive', JSON.stringify(answer));
}
