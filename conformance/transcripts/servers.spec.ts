// The built commands between the official client and servers that other people wrote.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { promisify } from 'node:util';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { folderWith } from '../../spec/cli/client/support.ts';
import { startListening } from '../support/listening.ts';

const beside = (path) => join(import.meta.dirname, '..', path);
const command = beside('../dist/plainwire.js');
const everything = beside('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const onLoopback = (mode) => ['--import', beside('client/servers/loopback.js'), everything, mode];
const shop = (library, transport) => [beside(`client/servers/${library}.js`), transport];

const EVERYTHING = {
  answer: { name: 'Ada' },
  async work(client) {
    const call = (name, args, options) => client.callTool({ name, arguments: args }, options);
    return [
      await client.listTools(),
      await Promise.all([call('get-sum', { a: 1, b: 2 }), call('echo', { message: 'hi' }), call('get-tiny-image', {})]),
      await call('trigger-long-running-operation', { duration: 0.1, steps: 2 }, { onprogress() {} }),
      await call('trigger-elicitation-request', {}),
      await call('get-sum', { a: 'one' }),
      await client.readResource({ uri: 'demo://resource/static/document/features.md' }),
      await client.getPrompt({ name: 'args-prompt', arguments: { city: 'Oslo' } }),
    ];
  },
  shows: /← tools\/call get-sum \(\d+ ms\) {2}The sum of 1 and 2 is 3[\s\S]*get-sum \(\d+ ms FAILED\)/,
};

const SHOP = {
  answer: { count: 3 },
  work: async (client) => [
    await client.listTools(),
    await client.callTool({ name: 'order', arguments: { sku: '007', rush: true } }),
    await client.readResource({ uri: 'shop://hours' }),
    await client.getPrompt({ name: 'review', arguments: { language: 'ml' } }),
  ],
  shows: /← tools\/call order \(\d+ ms\) {2}\{"sku":"007","rush":true,"count":3\}[\s\S]*errors: 0, unanswered: 0/,
};

/** The server, its arguments, its path where it is on HTTP, and what the recorder offers it on. */
const CASES = [
  ['server-everything', EVERYTHING, [everything], undefined, 'stdio'],
  ['server-everything', EVERYTHING, [everything], undefined, 'HTTP'],
  ['server-everything', EVERYTHING, onLoopback('streamableHttp'), '/mcp', 'HTTP'],
  ['server-everything', EVERYTHING, onLoopback('streamableHttp'), '/mcp', 'stdio'],
  ['server-everything', EVERYTHING, onLoopback('sse'), '/sse', 'stdio'],
  ['SDK 2.6', SHOP, shop('sdk-2', 'stdio'), undefined, 'stdio'],
  ['SDK 2.6', SHOP, shop('sdk-2', 'stdio'), undefined, 'HTTP'],
  ['SDK 2.6', SHOP, shop('sdk-2', 'http'), '/mcp', 'HTTP'],
  ['SDK 2.6', SHOP, shop('sdk-2', 'http'), '/mcp', 'stdio'],
  ['tmcp', SHOP, shop('tmcp', 'stdio'), undefined, 'stdio'],
  ['tmcp', SHOP, shop('tmcp', 'stdio'), undefined, 'HTTP'],
  ['tmcp', SHOP, shop('tmcp', 'http'), '/mcp', 'HTTP'],
  ['tmcp', SHOP, shop('tmcp', 'http'), '/mcp', 'stdio'],
];

/** On HTTP, whether a notice that follows the handshake finds a stream open is a race. */
const RACY = ['--ignore', 'notifications/tools/list_changed:'];

const run = (...words) =>
  promisify(execFile)(process.execPath, [command, ...words]).then(
    ({ stdout }) => stdout,
    ({ stdout, stderr }) => assert.fail(stdout + stderr),
  );

/** What the official client gets from a command of ours. */
async function useThrough(front, { answer, work }, [name, ...words]) {
  const listening = front === 'HTTP' && (await startListening([command, name, '--http', ...words]));
  const options = { capabilities: { elicitation: {} }, versionNegotiation: { mode: 'auto' } };
  const client = new Client({ name: 'interop', version: '1.0.0' }, options);
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: answer }));
  try {
    await client.connect(
      listening
        ? new StreamableHTTPClientTransport(new URL(listening.url))
        : new StdioClientTransport({ command: process.execPath, args: [command, name, ...words], stderr: 'ignore' }),
    );
    return await work(client);
  } finally {
    await client.close();
    if (listening) await listening.stop();
  }
}

describe('record, replay, mock and show', { concurrency: 2 }, () => {
  for (const [server, script, args, path, front] of CASES) {
    it(`${server} ${path ? `at ${path}` : 'on stdio'}, offered on ${front}`, async (t) => {
      const file = join(folderWith(t), 'take.jsonl');
      const listening = path && (await startListening(args));
      if (listening) t.after(listening.stop);
      const target = listening ? ['--url', new URL(path, listening.url).href] : ['--', process.execPath, ...args];

      const live = await useThrough(front, script, ['record', file, ...target]);
      assert.match(await run('show', file), script.shows);
      assert.match(await run('replay', file, ...RACY, ...target), /the same, in \d\d messages/);
      assert.deepEqual(await useThrough(front, script, ['mock', file]), live);
    });
  }
});
