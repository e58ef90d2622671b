// Calls a server through one library's client, and prints the calls made for each second of this process's CPU time.
// It is started as: node drive.js LIBRARY SETTINGS_AS_JSON
import assert from 'node:assert/strict';

const [library, settings] = process.argv.slice(2);
const { url, args, modern, work, size, inFlight, seconds } = JSON.parse(settings);
const command = process.execPath;
const info = { name: 'bench', version: '1.0.0' };

async function officialClient(client, { StdioClientTransport, StreamableHTTPClientTransport }, listOptions) {
  await client.connect(
    url ? new StreamableHTTPClientTransport(new URL(url)) : new StdioClientTransport({ command, args }),
  );
  return {
    callTool: (name, args) => client.callTool({ name, arguments: args }),
    listTools: async () => (await client.listTools(undefined, listOptions)).tools,
    close: () => client.close(),
  };
}

async function httpFloor() {
  const { request } = await import('node:http');
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' });
  const listTools = () =>
    new Promise((resolve) => {
      request(url, { method: 'POST', headers: { 'content-type': 'application/json' } }, (response) => {
        const chunks = [];
        response.on('data', (chunk) => chunks.push(chunk));
        response.on('end', () => resolve(JSON.parse(Buffer.concat(chunks)).result.tools));
      }).end(body);
    });
  return { listTools, close() {} };
}

const LIBRARIES = {
  /** Only stringifies, writes, splits and parses. */
  async floor() {
    if (url) return httpFloor();
    const { spawn } = await import('node:child_process');
    const { stdin, stdout } = spawn(command, args);
    const waiting = new Map();
    let lastId = 0;
    let unread = '';
    stdout.setEncoding('utf8').on('data', (chunk) => {
      const lines = chunk.split('\n');
      lines[0] = unread + lines[0];
      unread = lines.pop();
      for (const { id, result } of lines.map((line) => JSON.parse(line))) {
        waiting.get(id)(result);
        waiting.delete(id);
      }
    });
    const callTool = (name, args) =>
      new Promise((resolve) => {
        waiting.set(++lastId, resolve);
        const params = { name, arguments: args };
        stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: lastId, method: 'tools/call', params })}\n`);
      });
    return { callTool, close: () => stdin.end() };
  },
  async plainwire() {
    const { connect } = await import('plainwire/client');
    return connect({ ...(url ? { url } : { command, args }), protocolVersion: modern ? '2026-07-28' : '2025-11-25' });
  },
  async 'sdk-1'() {
    const load = (file) => import(`@modelcontextprotocol/sdk/client/${file}.js`);
    const { Client } = await load('index');
    return officialClient(new Client(info), await load(url ? 'streamableHttp' : 'stdio'));
  },
  async 'sdk-2'() {
    const sdk = await import('@modelcontextprotocol/client');
    const client = new sdk.Client(info, { versionNegotiation: { mode: modern ? { pin: '2026-07-28' } : 'legacy' } });
    return officialClient(client, url ? sdk : await import('@modelcontextprotocol/client/stdio'), {
      cacheMode: 'bypass',
    });
  },
};

const client = await LIBRARIES[library]();
const textOf = async (name, args) => (await client.callTool(name, args)).content[0].text;
const line = 'A line of "quoted" text, as a file or a log would have, with its line break.\n';
const text = work === 'echo' ? line.repeat(size / line.length) : '';

const job = {
  add: async (a) => assert.equal(await textOf('add', { a, b: 0.5 }), `${a}.5`),
  echo: async () => assert.ok((await textOf('echo', { text })) === text),
  list: async () => assert.equal((await client.listTools()).length, size),
}[work];

/** Runs for so much CPU time, not wall time, so that a busy machine does not cut the warm-up short. */
async function callsPerSecond(cpuSeconds) {
  const before = process.cpuUsage();
  const used = () => Object.values(process.cpuUsage(before)).reduce((sum, micros) => sum + micros / 1e6, 0);
  let calls = 0;
  let spent = false;
  const clock = setInterval(() => (spent = used() >= cpuSeconds), 20);
  const lane = async () => {
    while (!spent) await job(calls++);
  };
  await Promise.all(Array.from({ length: inFlight }, lane));
  clearInterval(clock);
  return calls / used();
}

await callsPerSecond(seconds);
console.log(await callsPerSecond(seconds * 0.6));
await client.close();
