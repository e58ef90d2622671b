// What the commands do not use, against servers that other people wrote.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { it } from 'node:test';
import { connect } from 'plainwire/client';
import { open, said } from '../../spec/client/support.ts';
import { deferred } from '../../spec/support/wire.ts';

const start = (t, script, options) =>
  open(t, { command: process.execPath, args: [join(import.meta.dirname, script), 'stdio'], ...options }, connect);

it('server-everything samples, completes, reports progress and tells of changes', { timeout: 60_000 }, async (t) => {
  const onSample = () => ({ role: 'assistant', model: 'none', content: { type: 'text', text: 'A sampled reply' } });
  const client = await start(t, '../node_modules/@modelcontextprotocol/server-everything/dist/index.js', { onSample });
  await client.listTools();
  assert.match(said(await client.callTool('trigger-sampling-request', { prompt: 'Hello' })), /A sampled reply/);
  const { values } = await client.complete({ prompt: 'completable-prompt', argument: 'department', value: 'E' });
  assert.deepEqual(values, ['Engineering']);
  const steps = [];
  const onProgress = ({ progress }) => steps.push(progress);
  await client.callTool('trigger-long-running-operation', { duration: 0.02, steps: 2 }, { onProgress });
  assert.deepEqual(steps, [1, 2]);
  const [uri, changed] = ['demo://resource/dynamic/text/1', deferred()];
  await client.subscribe({ resourceSubscriptions: [uri] }, changed.resolve);
  await client.callTool('toggle-subscriber-updates');
  assert.deepEqual([await changed.promise, client.warnings], [{ uri }, []]);
});

it('SDK 2.6 tells of changes on 2026-07-28', { timeout: 60_000 }, async (t) => {
  const client = await start(t, 'servers/sdk-2.js');
  const changed = deferred();
  const subscription = await client.subscribe({ toolsListChanged: true }, changed.resolve);
  await client.callTool('restock');
  assert.deepEqual([client.era, await changed.promise], ['modern', { list: 'tools' }]);
  await subscription.close();
  assert.deepEqual(client.warnings, []);
});
