import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ask, createToolServer, listRoots } from '../../lib/server/index.ts';
import { statelessHandler } from '../../lib/transport/http/fetch.ts';
import { ADAPTERS, events, speaker } from '../support/http.ts';
import { LEGACY, testServer, textOf, until } from '../support/wire.ts';

const call = (name, more) => ({ id: 1, method: 'tools/call', params: { name, ...more } });
const withProgress = { _meta: { progressToken: 'p' } };

/** Each request goes to the next of the servers. */
function stateless(servers, options) {
  const handlers = servers.map((server) => statelessHandler(server, options));
  let turn = 0;
  return speaker((url, init) => handlers[turn++ % handlers.length](new Request(url, init)), 'http://localhost/mcp');
}

function toolServer() {
  const server = createToolServer({ name: 'test', version: '1.0.0' });
  const signals = [];
  server.tool('titled', { title: 'Titled' }, () => 'done');
  server.tool('hang', {}, (_, { progress, signal }) => {
    signals.push(signal);
    progress(1);
    return new Promise(() => {});
  });
  return { server, signals };
}

test('a legacy client gets no session, and any instance serves it in the revision of its header', async () => {
  const { initialize, post, send } = stateless([toolServer().server, toolServer().server]);
  assert.equal((await initialize())['mcp-session-id'], null);
  const titleOn = async (version) =>
    (await (await post({ id: 1, method: 'tools/list' }, { 'mcp-protocol-version': version })).json()).result.tools[0]
      .title;
  assert.deepEqual([await titleOn(LEGACY), await titleOn(undefined)], ['Titled', undefined]);
  assert.equal(textOf(await (await post(call('titled'), { 'mcp-session-id': 'stale' })).json()), 'done');
  for (const method of ['GET', 'DELETE']) {
    const { status, headers } = await send({ method, headers: { 'mcp-session-id': 'stale' } });
    assert.deepEqual([status, headers.get('allow')], [405, 'POST']);
  }
});

test('it has the same guards', async () => {
  const { post } = stateless([toolServer().server], { token: 'open-sesame', maxBodyBytes: 200, maxInFlight: 1 });
  const authorization = 'Bearer open-sesame';
  const statusOf = async (message, headers) => (await post(message, { authorization, ...headers })).status;
  assert.equal(await statusOf(call('titled'), { authorization: undefined }), 401);
  assert.equal(await statusOf(call('titled'), { host: 'other.example' }), 403);
  assert.equal(await statusOf(call('titled'), { origin: 'https://other.example' }), 403);
  assert.equal(await statusOf(call('x'.repeat(200))), 413);
  const hanging = await post(call('hang', withProgress), { authorization });
  assert.equal(await statusOf(call('titled')), 503);
  await hanging.body.cancel();
});

test('a dropped stream cancels a modern call at once, and a legacy one after sessionIdleMs', async (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const { server, signals } = toolServer();
  const { post, modern } = stateless([server], { sessionIdleMs: 1000, keepAliveMs: 1, maxInFlight: 2 });
  const responses = [post(call('hang', withProgress)), modern('tools/call', { name: 'hang' })];
  while (signals.length < 2) await new Promise(setImmediate);
  t.mock.timers.tick(1);
  for (const response of responses) await (await response).body.cancel();
  assert.deepEqual(
    signals.map(({ aborted }) => aborted),
    [false, true],
  );
  t.mock.timers.tick(1000);
  assert.equal(signals[0].aborted, true);
  assert.equal((await post(call('titled'))).status, 200);
});

test('a handshake leaves nothing listening for changes', async () => {
  const server = testServer();
  const sent = [];
  server.tap(({ from, text }) => from === 'server' && sent.push(JSON.parse(text).method));
  const { initialize, modern } = stateless([server]);
  await initialize();
  const stream = events(await modern('subscriptions/listen', { notifications: { toolsListChanged: true } }));
  await stream.next();
  server.tool('new', {}, () => '');
  assert.equal((await stream.next()).method, 'notifications/tools/list_changed');
  assert.equal(sent.filter((method) => method?.endsWith('list_changed')).length, 1);
  await stream.drop();
});

test('a modern client carries its state between instances, and a legacy one cannot be asked', async () => {
  const servers = [1, 2].map(() => {
    const server = testServer({ secret: 's'.repeat(32) });
    server.tool('again', {}, (_, { state }) => state ?? ask([], 'kept'));
    server.tool('roots', {}, () => listRoots());
    return server;
  });
  const { modern, post, initialize } = stateless(servers);
  const { requestState } = (await (await modern('tools/call', { name: 'again' })).json()).result;
  assert.equal(textOf(await (await modern('tools/call', { name: 'again', requestState })).json()), 'kept');
  await initialize({ roots: {} });
  const refused = await (await post(call('roots'))).json();
  assert.equal(refused.result.isError, true);
  assert.match(textOf(refused), /only within a session/);
});

for (const [adapter, start] of Object.entries(ADAPTERS)) {
  test(`a server of tools alone has sessions through ${adapter}`, async (t) => {
    const { server, signals } = toolServer();
    const { initialize, post } = await start(t, server);
    const session = await initialize();
    const stream = events(await post(call('hang', withProgress), session));
    await post({ method: 'notifications/cancelled', params: { requestId: 1 } }, session);
    await until(() => signals[0].aborted);
    assert.deepEqual([(await stream.next()).method, await stream.next()], ['notifications/progress', undefined]);
  });
}
