import assert from 'node:assert/strict';
import { ValibotJsonSchemaAdapter } from '@tmcp/adapter-valibot';
import { createServer } from 'plainwire';
import { servePort, textHandler } from 'plainwire/embed';
import { McpServer } from 'tmcp';
import * as v from 'valibot';
import { peer, race, runsPerSecond, wantsRow, withGoal } from '../harness/index.ts';
import type { Suite } from '../row.ts';

const info = { name: 'bench', version: '1.0.0' };
const echo = ({ text }) => ({ content: [{ type: 'text', text }] });

const ours = createServer(info);
const inputSchema = { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] };
ours.tool('echo', { inputSchema }, echo);

const theirs = new McpServer(info, { adapter: new ValibotJsonSchemaAdapter(), capabilities: { tools: {} } });
theirs.tool({ name: 'echo', schema: v.object({ text: v.string() }) }, echo);

const calls = {
  async floor(text) {
    const { id, params } = JSON.parse(text);
    return JSON.stringify({ jsonrpc: '2.0', id, result: echo(params.arguments) });
  },
  plainwire: textHandler(ours),
  [peer('tmcp')]: async (text) => JSON.stringify(await theirs.receive(JSON.parse(text))),
};

function direct(name, use) {
  return use(calls[name]);
}

async function overPort(name, use) {
  const { port1, port2 } = new MessageChannel();
  if (name === 'plainwire') servePort(ours, port1);
  else port1.onmessage = async ({ data }) => port1.postMessage(await calls[name](data));
  const waiting = [];
  port2.onmessage = ({ data }) => waiting.pop()(data);
  const figure = await use((text) => new Promise((resolve) => waiting.push(resolve) && port2.postMessage(text)));
  port2.close();
  return figure;
}

const ROWS = [
  ['Text call, 20 characters', direct, 20],
  ['Text call, 1 MB', direct, 1e6],
  ['Text call, 10 MB', direct, 1e7],
  ['MessagePort, 20 characters, both ends', overPort, 20],
] as const;

const suite: Suite = async function* () {
  for (const [work, through, length] of ROWS) {
    if (!wantsRow(work)) continue;
    const text = 'x'.repeat(length);
    const params = { name: 'echo', arguments: { text } };
    const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
    const rate = (call) =>
      runsPerSecond(async () => assert.equal(JSON.parse(await call(request)).result.content[0].text, text));
    const results = await race(Object.fromEntries(Object.keys(calls).map((name) => [name, () => through(name, rate)])));
    yield withGoal({ work, unit: 'calls/s', better: 'higher', results }, 3);
  }
};

export default suite;
