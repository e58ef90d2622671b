import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { VERSIONS } from '../../lib/protocol/revisions.ts';
import { createServer, createToolServer, listRoots, memoryStore } from '../../lib/server/index.ts';
import { addOpenApi } from '../../lib/sources/openapi/index.ts';
import { deferred, LEGACY, MODERN, wire } from '../support/wire.ts';

function withTools(create) {
  const server = create({ name: 'test', version: '1.0.0', pageSize: 2 });
  const inputSchema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };
  server.use(async (_, next) => ({ ...(await next()), _meta: { seen: true } }));
  server.tool('half', { title: 'Half', inputSchema, outputSchema: inputSchema }, ({ n }, { progress, log }) => {
    progress(1, 2, 'halving');
    log('warning', n);
    return { structuredContent: { n: n / 2 } };
  });
  server.tool('throws', {}, async () => assert.fail('broken'));
  server.tool('asks', {}, () => listRoots());
  return server;
}

for (const version of VERSIONS) {
  test(`on ${version} its tools behave as those of createServer do`, async () => {
    const [small, full] = await Promise.all(
      [createToolServer, createServer].map(async (create) => {
        const { call, request, heard } = wire(withTools(create), version);
        const page = await request('tools/list');
        const answers = [page, await request('tools/list', { cursor: page.result.nextCursor })];
        for (const n of [4, '4', 3, 'four', 2n ** 70n]) {
          answers.push(await call('half', { n }, { _meta: { progressToken: 1 } }));
        }
        return [...answers, await call('throws'), await call('absent'), heard];
      }),
    );
    assert.equal(small[2].result.content[0].text, '{"n":2}');
    assert.deepEqual(small, full);
  });
}

test('it declares tools and logging alone, and knows no other method', async () => {
  const server = withTools(createToolServer);
  const [legacy, modern] = [wire(server, LEGACY), wire(server, MODERN)];
  for (const { result } of [await legacy.opened, await modern.request('server/discover')]) {
    assert.deepEqual(result.capabilities, { tools: {}, logging: {} });
  }
  for (const method of ['resources/list', 'prompts/list', 'completion/complete', 'subscriptions/listen']) {
    for (const { request } of [legacy, modern]) assert.equal((await request(method)).error.code, -32601);
  }
  assert.equal(await legacy.raw({ jsonrpc: '2.0', id: 9, result: {} }), undefined);
});

test('a question or a task names createServer as the way to have it', async () => {
  const server = withTools(createToolServer);
  for (const version of [LEGACY, MODERN]) {
    const { error } = await wire(server, version, { capabilities: { roots: {} } }).call('asks');
    assert.match(error.message, /needs createServer/);
  }
  assert.throws(() => server.tool('long', { taskSupport: 'optional' }, () => ''), /createServer needs tasks/);
});

test('a cancelled call is aborted and gets no answer', async () => {
  const server = createToolServer({ name: 'test', version: '1.0.0' });
  const aborted = deferred();
  server.tool('wait', {}, (_, { signal }) => new Promise(() => signal.addEventListener('abort', aborted.resolve)));
  const { call, cancelLast } = wire(server, LEGACY);
  const answer = call('wait');
  await cancelLast();
  await aborted.promise;
  assert.equal(await answer, undefined);
});

test('a store, or a gateway that needs one, is refused at once', () => {
  const info = { name: 'test', version: '1.0.0' };
  assert.throws(() => createToolServer({ ...info, store: memoryStore() }), /store needs createServer/);
  assert.throws(() => addOpenApi(createToolServer(info)), /needs a server from createServer/);
});

test('what a middleware tells one client of the capabilities, it tells no other', async () => {
  for (const create of [createToolServer, createServer]) {
    const server = create({ name: 'test', version: '1.0.0' });
    server.use(({ context }, next) => {
      const result = next();
      if (context.caller) result.capabilities.tools.forAdmins = true;
      return result;
    });
    const offeredTo = async (caller) => (await wire(server, LEGACY, { caller }).opened).result.capabilities.tools;
    assert.equal((await offeredTo({ id: 'admin', scopes: [] })).forAdmins, true);
    assert.equal((await offeredTo(undefined)).forAdmins, undefined);
  }
});

test('a server that is logged does not show its secret', () => {
  const server = createServer({ name: 'test', version: '1.0.0', secret: 'hush'.repeat(8) });
  assert.doesNotMatch(inspect(server, { depth: null }) + JSON.stringify(server), /hush/);
});
