import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import * as v2 from '@modelcontextprotocol/client';
import * as v2Stdio from '@modelcontextprotocol/client/stdio';
import * as v1 from '@modelcontextprotocol/sdk/client/index.js';
import * as v1Stdio from '@modelcontextprotocol/sdk/client/stdio.js';
import * as v1Http from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { startListening } from '../support/listening.ts';

const root = join(import.meta.dirname, '../..');
const serveNotes = [join(root, 'dist/plainwire.js'), 'serve', join(root, 'docs/examples/notes.js')];

const SDK_1 = { ...v1, ...v1Stdio, ...v1Http, elicitation: ElicitRequestSchema };
const SDK_2 = { ...v2, ...v2Stdio, elicitation: 'elicitation/create' };

const CLIENTS = {
  'SDK 1.32': { sdk: SDK_1 },
  'SDK 2.6 with a handshake': { sdk: SDK_2, mode: 'legacy', revision: '2025-11-25' },
  'SDK 2.6 left to choose its era': { sdk: SDK_2, mode: 'auto', revision: '2026-07-28' },
};

const TRANSPORTS = {
  stdio: (sdk) => new sdk.StdioClientTransport({ command: process.execPath, args: serveNotes }),
  async HTTP(sdk, t) {
    const { url, stop } = await startListening([...serveNotes, '--http', '--port', '0']);
    t.after(stop);
    return new sdk.StreamableHTTPClientTransport(new URL(url));
  },
};

async function useNotes(client) {
  const call = (name, args) => client.callTool({ name, arguments: args });
  const titlesWith = async (query) => (await call('search', { query })).structuredContent.titles;

  const { tools } = await client.listTools();
  assert.deepEqual(
    tools.map(({ name }) => name),
    ['save', 'search', 'clear'],
  );
  const saved = await call('save', { title: 'café', text: 'Opens at nine' });
  assert.deepEqual(saved.content, [{ type: 'text', text: 'Saved café' }]);
  assert.deepEqual(await titlesWith('nine'), ['café']);

  const refused = await call('save', { title: 'no text' });
  assert.equal(refused.isError, true);
  assert.match(refused.content[0].text, /text/);
  await assert.rejects(call('absent', {}), { code: -32602 });

  const { contents } = await client.readResource({ uri: 'note://caf%C3%A9' });
  assert.equal(contents[0].text, 'Opens at nine');
  const { messages } = await client.getPrompt({ name: 'summarise', arguments: { title: 'café' } });
  assert.match(messages[0].content.text, /Opens at nine/);
  const ref = { type: 'ref/prompt', name: 'summarise' };
  const { completion } = await client.complete({ ref, argument: { name: 'title', value: 'c' } });
  assert.deepEqual(completion.values, ['café']);

  assert.equal((await call('clear', {})).content[0].text, 'Deleted every note');
  assert.deepEqual(await titlesWith(''), []);
}

for (const [name, { sdk, mode, revision }] of Object.entries(CLIENTS)) {
  for (const [transport, open] of Object.entries(TRANSPORTS)) {
    test(`${name} uses the notes example over ${transport}`, async (t) => {
      const options = { capabilities: { elicitation: {} }, versionNegotiation: { mode } };
      const client = new sdk.Client({ name: 'interop', version: '1.0.0' }, options);
      client.setRequestHandler(sdk.elicitation, () => ({ action: 'accept', content: { sure: true } }));
      t.after(() => client.close());
      await client.connect(await open(sdk, t));
      assert.equal(client.getNegotiatedProtocolVersion?.(), revision);
      await useNotes(client);
    });
  }
}
