import assert from 'node:assert/strict';
import { test } from 'node:test';
import { RpcError } from '../../lib/server/index.ts';
import { LEGACY, testServer, textOf, until, wire } from '../support/wire.ts';

const names = ({ result }) => result.tools.map(({ name }) => name);

test('a list is one page by default', async () => {
  const server = testServer();
  for (let n = 0; n < 2000; n++) server.tool(`t${n}`, {}, () => '');
  const { result } = await wire(server).request('tools/list');
  assert.deepEqual([result.tools.length, result.nextCursor], [2000, undefined]);
});

test('paging skips nothing when the list changes between pages', async () => {
  const server = testServer({ pageSize: 2 });
  const [a, , c] = [...'abcde'].map((name) => server.tool(name, {}, () => ''));
  const { request } = wire(server);
  const first = await request('tools/list');
  a.remove();
  c.remove();
  const second = await request('tools/list', { cursor: first.result.nextCursor });
  assert.deepEqual([names(first), names(second), second.result.nextCursor], [['a', 'b'], ['d', 'e'], undefined]);
  for (const cursor of ['', 'x', '99', 3]) assert.equal((await request('tools/list', { cursor })).error.code, -32602);
});

test('a stale registration cannot remove its successor', async () => {
  const server = testServer();
  const old = server.tool('t', {}, () => 'old');
  old.remove();
  server.tool('t', {}, () => 'new');
  old.remove();
  assert.equal(textOf(await wire(server).call('t')), 'new');
});

test('changes in one turn give one notice, to sessions and to the listeners that asked', async () => {
  const server = testServer();
  const [legacy, modern] = [wire(server, LEGACY), wire(server)];
  const listening = modern.request('subscriptions/listen', {
    notifications: { toolsListChanged: true, resourceSubscriptions: ['a:b'] },
  });
  await legacy.request('resources/subscribe', { uri: 'a:c' });
  server.tool('one', {}, () => '');
  server.tool('two', {}, () => '');
  server.prompt('p', {}, () => '');
  await until(() => legacy.heard.length === 2);
  for (const uri of ['a:b', 'a:c']) server.resourceUpdated(uri);
  await legacy.request('resources/unsubscribe', { uri: 'a:c' });
  server.resourceUpdated('a:c');

  const summary = ({ heard }) => heard.map(({ method, params }) => `${method.slice(14)} ${params?.uri ?? ''}`.trim());
  assert.deepEqual(summary(legacy), ['tools/list_changed', 'prompts/list_changed', 'resources/updated a:c']);
  assert.deepEqual(summary(modern), ['subscriptions/acknowledged', 'tools/list_changed', 'resources/updated a:b']);
  modern.connection.endInput();
  for (const { _meta } of [...modern.heard.map(({ params }) => params), (await listening).result]) {
    assert.equal(_meta['io.modelcontextprotocol/subscriptionId'], 1);
  }
});

test('a cancelled listener hears no more, and a bad or oversized filter is refused', async () => {
  const server = testServer();
  const { request, cancelLast, heard } = wire(server);
  request('subscriptions/listen', { notifications: { resourceSubscriptions: ['a:b'] } });
  await cancelLast();
  server.resourceUpdated('a:b');
  assert.equal(heard.length, 1);
  const long = `a:${'x'.repeat(70_000)}`;
  for (const notifications of [undefined, { resourceSubscriptions: [1] }, { resourceSubscriptions: [long] }]) {
    assert.equal((await request('subscriptions/listen', { notifications })).error.code, -32602);
  }
  assert.match(
    (await wire(server, LEGACY).request('resources/subscribe', { uri: long })).error.message,
    /over the limit/,
  );
});

test('resources are text, bytes or whole results, found by URI and then by template', async () => {
  const server = testServer();
  server.resource('x://{id}{?a,b}', { mimeType: 'text/plain' }, (variables, { uri }) =>
    variables.id === 'gone' ? undefined : JSON.stringify([uri, variables]),
  );
  server.resource('x://bytes', { name: 'bytes' }, async () => Uint8Array.of(0, 255));
  server.resource('x://whole', { listed: false }, () => ({ contents: [{ uri: 'x://part', text: 'part' }], ttlMs: 9 }));
  server.resource('x://bad', { listed: false }, () => 5);
  const [modern, legacy] = [wire(server), wire(server, LEGACY)];
  const read = (uri, client = modern) => client.request('resources/read', { uri });
  assert.deepEqual((await read('x://bytes')).result.contents, [{ uri: 'x://bytes', blob: 'AP8=' }]);
  assert.deepEqual(JSON.parse((await read('x://a%20b?b=1')).result.contents[0].text), [
    'x://a%20b?b=1',
    { id: 'a b', b: '1' },
  ]);
  assert.deepEqual(
    [(await read('x://whole')).result.ttlMs, (await read('x://whole', legacy)).result.ttlMs],
    [9, undefined],
  );
  assert.deepEqual(
    [(await read('x://gone')).error.code, (await read('y:z', legacy)).error.code, (await read()).error.code],
    [-32602, -32002, -32602],
  );
  assert.match((await read('x://bad')).error.message, /must return a string/);
  assert.deepEqual((await modern.request('resources/list')).result.resources, [{ uri: 'x://bytes', name: 'bytes' }]);
  assert.equal(
    (await modern.request('resources/templates/list')).result.resourceTemplates[0].uriTemplate,
    'x://{id}{?a,b}',
  );
  assert.throws(() => server.resource('readme', {}, () => ''), /needs a scheme/);
});

test('prompts check their arguments', async () => {
  const server = testServer();
  server.prompt(
    'p',
    { description: 'd', arguments: [{ name: 'topic', title: 'Topic', required: true, complete: ['a'] }] },
    ({ topic }) => (topic === 'bad' ? 5 : topic),
  );
  const { request } = wire(server, '2025-03-26');
  const get = (args) => request('prompts/get', { name: 'p', arguments: args });
  assert.deepEqual((await request('prompts/list')).result.prompts[0].arguments, [{ name: 'topic', required: true }]);
  assert.deepEqual((await get({ topic: 'x' })).result, {
    description: 'd',
    messages: [{ role: 'user', content: { type: 'text', text: 'x' } }],
  });
  assert.match((await get()).error.message, /needs the arguments topic/);
  assert.match((await get({ topic: 1 })).error.message, /topic must be a string/);
  assert.match((await get({ topic: 'bad' })).error.message, /must return a string/);
  assert.throws(() => server.prompt('q', { arguments: [{ name: 'a' }, { name: 'a' }] }, () => ''), /a name of its own/);
});

test('completion filters a list by prefix, or asks a function, and sends at most 100', async () => {
  const server = testServer();
  server.prompt('p', { arguments: [{ name: 'city', complete: ['Paris', 'Oslo', 'parma'] }] }, () => '');
  server.resource(
    'x://{a}/{b}',
    { complete: { b: async (typed, { a }) => Array.from({ length: 150 }, (_, n) => a + typed + n) } },
    () => '',
  );
  const complete = (ref, name, value) =>
    wire(server).request('completion/complete', { ref, argument: { name, value }, context: { arguments: { a: 'A' } } });
  assert.deepEqual((await complete({ type: 'ref/prompt', name: 'p' }, 'city', 'PAR')).result.completion, {
    values: ['Paris', 'parma'],
    total: 2,
    hasMore: false,
  });
  const { values, total, hasMore } = (await complete({ type: 'ref/resource', uri: 'x://{a}/{b}' }, 'b', 't')).result
    .completion;
  assert.deepEqual([values[0], values.length, total, hasMore], ['At0', 100, 150, true]);
  for (const ref of [undefined, { type: 'other' }, { type: 'ref/prompt', name: 'none' }])
    assert.equal((await complete(ref, 'a', '')).error.code, -32602);
});

test('middleware wraps calls in order, can refuse, and can filter a list for one caller alone', async () => {
  const server = testServer();
  const trace = [];
  for (const name of ['open', 'secret']) server.tool(name, {}, () => name);
  server.use(async ({ method }, next) => {
    trace.push(`before ${method}`);
    const result = await next();
    trace.push('after');
    return result;
  });
  server.use(({ method, params, context }, next) => {
    if (context.caller) return next();
    if (params.name === 'secret') throw new RpcError(403, 'Not for you');
    const result = next();
    return method === 'tools/list'
      ? { ...result, tools: result.tools.filter(({ name }) => name !== 'secret') }
      : result;
  });
  const [admin, guest] = [wire(server, undefined, { caller: { id: 'admin', scopes: [] } }), wire(server)];
  for (const [client, expected] of [
    [admin, ['open', 'secret']],
    [guest, ['open']],
    [admin, ['open', 'secret']],
  ]) {
    assert.deepEqual(names(await client.request('tools/list')), expected);
  }
  assert.deepEqual([(await guest.call('secret')).error.code, textOf(await admin.call('secret'))], [403, 'secret']);
  assert.deepEqual(trace.slice(0, 2), ['before tools/list', 'after']);
  server.use(() => {});
  assert.match((await admin.call('open')).error.message, /returned no result/);
});

test('a tap sees both directions, and refuses the request that it cannot take', async () => {
  const server = testServer();
  const seen = [];
  let runs = 0;
  server.tool('t', {}, (_, { log }) => `${log('error', ++runs)}`);
  server.tap(({ from, text }) => {
    if (text.includes('unlucky')) throw new Error('The disk is full');
    seen.push(`${from} ${JSON.parse(text).method ?? 'answer'}`);
  });
  const { call } = wire(server, LEGACY);
  await call('t');
  assert.deepEqual(seen.slice(2), ['client tools/call', 'server notifications/message', 'server answer']);
  assert.deepEqual([(await call('t', { a: 'unlucky' })).error.message, runs], ['The disk is full', 1]);
});

test('an extension is declared and its methods are served', async () => {
  const server = testServer();
  server.extension('com.example/x', { on: true }, { 'x/get': { cacheable: true, handle: ({ n }) => ({ n }) } });
  const { request } = wire(server);
  assert.deepEqual((await request('server/discover')).result.capabilities.extensions, {
    'com.example/x': { on: true },
  });
  const { n, ttlMs } = (await request('x/get', { n: 2 })).result;
  assert.deepEqual([n, ttlMs], [2, 0]);
  assert.throws(() => server.extension('y', {}, { ping: { handle: () => ({}) } }), /method ping already/);
});

test('a prompt message with a role that MCP lacks is not sent', async () => {
  const server = testServer();
  server.prompt('p', {}, () => ({ messages: [{ role: 'system', content: { type: 'text', text: 'Be brief' } }] }));
  assert.match((await wire(server).request('prompts/get', { name: 'p' })).error.message, /must be user or assistant/);
});
