// Two replicas in one process, over one backend. conformance/replicas has the real thing.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ask, elicit, memoryStore } from '../../lib/server/index.ts';
import { sharedStore } from '../../lib/store/index.ts';
import { ADAPTERS, events } from '../support/http.ts';
import { deferred, LEGACY, modernMeta, testServer, textOf, until } from '../support/wire.ts';

const secret = 's'.repeat(32);
const ping = { id: 1, method: 'ping' };
const call = (name, more) => ({ id: 0, method: 'tools/call', params: { name, ...more } });
const question = elicit('q', { message: '?', requestedSchema: { type: 'object', properties: {} } });

async function fleet(t, options) {
  const memory = memoryStore();
  const backend = { isDown: false, uses: [] };
  for (const name in memory) {
    backend[name] = (...args) => {
      backend.uses.push([name, ...args]);
      return backend.isDown ? Promise.reject(new Error('refused')) : memory[name](...args);
    };
  }
  const gate = deferred();
  const signals = [];
  const replica = async () => {
    const server = testServer({ store: sharedStore(backend, { secret }) });
    server.tool('ask', {}, (_, { answer }) => answer(question)?.action ?? question);
    server.tool('stateful', {}, (_, { state }) => state ?? ask([], 'carried'));
    server.tool('log', {}, (_, { log }) => log('debug', 'detail'));
    server.tool('gated', {}, (_, { progress, signal }) => signals.push(signal) && (progress(1) ?? gate.promise));
    // Its registrations are announced, and no test wants to hear of them.
    const announced = backend.uses.length;
    await until(() => backend.uses.slice(announced).some(([name]) => name === 'publish'));
    return { server, ...(await ADAPTERS.node(t, server, options)) };
  };
  return { a: await replica(), b: await replica(), backend, gate, signals };
}

async function nextUpdate(stream) {
  for (;;) {
    const { method, params } = await stream.next();
    if (method === 'notifications/resources/updated') return params.uri;
  }
}

test('a session, its log level and its end hold on every replica', async (t) => {
  const { a, b } = await fleet(t);
  const session = await a.initialize();
  await b.post({ id: 1, method: 'logging/setLevel', params: { level: 'debug' } }, session);
  assert.equal((await events(await a.post(call('log'), session)).next()).params.data, 'detail');
  await b.send({ method: 'DELETE', headers: session });
  assert.equal((await a.post(ping, session)).status, 404);
});

test('an answer and a cancellation find the replica that is waiting for them', async (t) => {
  const { a, b, signals } = await fleet(t);
  const session = await a.initialize({ elicitation: {} });
  const stream = events(await b.post(call('ask'), session));
  await a.post({ id: (await stream.next()).id, result: { action: 'decline' } }, session);
  assert.equal(textOf(await stream.next()), 'decline');
  const held = a.post(call('gated'), session);
  await until(() => signals[0]);
  await b.post({ method: 'notifications/cancelled', params: { requestId: 0 } }, session);
  assert.deepEqual([await events(await held).next(), signals[0].aborted], [undefined, true]);
});

test('a stream resumes through another replica', async (t) => {
  const { a, b, gate } = await fleet(t);
  const session = await a.initialize();
  const first = events(await a.post(call('gated', { _meta: { progressToken: 1 } }), session));
  await first.next();
  await first.drop();
  const resume = async () =>
    events(await b.send({ method: 'GET', headers: { ...session, 'last-event-id': first.lastEventId } }));
  await (await resume()).drop();
  const second = await resume();
  gate.resolve('done');
  assert.deepEqual([textOf(await second.next()), await second.next()], ['done', undefined]);
});

test('a client is told not to come back for the stream of a call that is over or was lost', async (t) => {
  const { a, b, gate } = await fleet(t);
  const session = await a.initialize();
  await a.post({ id: 1, method: 'resources/subscribe', params: { uri: 'x:1' } }, session);
  const standalone = events(await a.send({ method: 'GET', headers: session }));
  const stream = events(await a.post(call('gated', { _meta: { progressToken: 1 } }), session));
  gate.resolve('done');
  while (await stream.next());
  const resume = async (replica, id) =>
    (await replica.send({ method: 'GET', headers: { ...session, 'last-event-id': id } })).status;
  const statuses = [resume(a, stream.lastEventId), resume(b, stream.lastEventId), resume(b, 'call_lost-1')];
  assert.deepEqual(await Promise.all(statuses), [204, 204, 204]);
  b.server.resourceUpdated('x:1');
  assert.equal(await nextUpdate(standalone), 'x:1');
});

test('a replica that closes first sends what it has to say, and ends the streams that it carries', async (t) => {
  const { a, b, backend } = await fleet(t);
  const session = await a.initialize();
  const first = events(await a.post(call('gated', { _meta: { progressToken: 1 } }), session));
  await first.next();
  const carried = events(await b.send({ method: 'GET', headers: { ...session, 'last-event-id': first.lastEventId } }));
  await b.listener.close();
  assert.equal(await carried.next(), undefined);
  backend.uses.length = 0;
  b.server.resourceUpdated('x:1');
  await b.server.drain(0);
  assert.ok(backend.uses.some(([name, channel]) => name === 'publish' && channel === 'notices'));
});

test('a slow read of a session does not undo a later change', async (t) => {
  const { a, b, backend } = await fleet(t);
  const session = await a.initialize();
  const stream = events(await a.send({ method: 'GET', headers: session }));
  const [{ get }, read, slow] = [backend, deferred(), deferred()];
  backend.get = (key) => {
    backend.get = get;
    return get(key).then((value) => read.resolve() ?? slow.promise.then(() => value));
  };
  const stale = a.post(ping, session);
  await read.promise;
  await a.post({ id: 2, method: 'resources/subscribe', params: { uri: 'x:1' } }, session);
  slow.resolve();
  await stale;
  b.server.resourceUpdated('x:1');
  assert.equal(await nextUpdate(stream), 'x:1');
});

test('notices reach both eras from any replica, on one stream, with none lost when it moves', async (t) => {
  const { a, b } = await fleet(t);
  const session = await a.initialize();
  const first = events(await a.send({ method: 'GET', headers: session }));
  const listening = events(
    await a.modern('subscriptions/listen', { notifications: { resourceSubscriptions: ['x:1'] } }),
  );
  for (const uri of ['x:1', 'x:2', 'x:3'])
    await b.post({ id: 1, method: 'resources/subscribe', params: { uri } }, session);
  b.server.resourceUpdated('x:1');
  assert.deepEqual([await nextUpdate(first), await nextUpdate(listening)], ['x:1', 'x:1']);
  const seen = first.lastEventId;
  a.server.resourceUpdated('x:2');
  assert.equal(await nextUpdate(first), 'x:2');
  const second = events(await b.send({ method: 'GET', headers: { ...session, 'last-event-id': seen } }));
  assert.deepEqual([await nextUpdate(second), await first.next()], ['x:2', undefined]);
  a.server.resourceUpdated('x:3');
  // A notice that was on its way as the stream moved may come twice.
  assert.ok((await nextUpdate(second)) === 'x:3' || (await nextUpdate(second)) === 'x:3');
});

test('request state opens on any replica, and a modern call never touches the store', async (t) => {
  const { a, b, backend } = await fleet(t);
  backend.uses.length = 0;
  const { requestState } = (await (await a.modern('tools/call', { name: 'stateful', _meta: modernMeta() })).json())
    .result;
  assert.equal(textOf(await (await b.modern('tools/call', { name: 'stateful', requestState })).json()), 'carried');
  assert.deepEqual(backend.uses, []);
});

test('while the store is down, what needs it fails clearly and the rest goes on', async (t) => {
  const { a, backend } = await fleet(t);
  const session = await a.initialize();
  backend.isDown = true;
  for (const response of [
    await a.post(ping, session),
    await a.post({ id: 1, method: 'initialize', params: { protocolVersion: LEGACY } }),
  ]) {
    assert.equal(response.status, 503);
    assert.match(await response.text(), /The store is unavailable \(refused\)/);
  }
  assert.deepEqual([(await a.post(ping)).status, (await a.modern('tools/list')).status], [200, 200]);
  backend.isDown = false;
  assert.equal((await a.post(ping, session)).status, 200);
});

test('an open stream keeps its session from expiring', async (t) => {
  const { a, backend } = await fleet(t, { sessionIdleMs: 900 });
  await a.send({ method: 'GET', headers: await a.initialize() });
  await until(() => backend.uses.filter(([name]) => name === 'update').length >= 2);
  assert.equal(backend.uses.findLast(([name]) => name === 'update')[3], 900);
});

test('the backend sees no key and no value, and only the same secret opens a record', async () => {
  const backend = memoryStore();
  const written = [];
  const spy = { ...backend, set: (...args) => written.push(args) && backend.set(...args) };
  await sharedStore(spy, { secret }).set('state:handle', 'token', 60_000);
  const [[key, value]] = written;
  assert.deepEqual(
    [/^state:(?!.*handle)/.test(key), /^v1\./.test(value), atob(value.slice(3)).includes('token')],
    [true, true, false],
  );
  assert.equal(await sharedStore(backend, { secret }).get('state:handle'), 'token');
  await assert.rejects(sharedStore(backend, { secret: 'o'.repeat(32) }).get('state:handle'), /same secret/);
  assert.throws(() => sharedStore(backend, {}), /needs a secret/);
  await assert.rejects(
    sharedStore({ get: () => new Promise(() => {}) }, { secret, timeoutMs: 5 }).get('a'),
    /no answer in 5 ms/,
  );
});

test('a record in format 1 opens', async () => {
  const backend = { get: async () => 'v1.E02hY+dq9z5XUiymHWxtoW+U0A4MhKwfIWmq2IODSCifnWzy+UfYK0uU6h0G' };
  assert.equal(await sharedStore(backend, { secret }).get('task:1'), '{"version":1}');
});
