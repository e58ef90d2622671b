// Everything works on whichever replica a request reaches. outages.spec.ts takes parts of the fleet away.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createClient } from 'redis';
import { speaker } from '../../spec/support/http.ts';
import { until } from '../../spec/support/wire.ts';
import { connectAs, KINDS, LEGACY, MODERN } from './clients.ts';
import { startFleet } from './fleet.ts';

const fleet = await startFleet();
const redis = await createClient({ url: fleet.redis.url }).connect();
after(async () => {
  redis.destroy();
  await fleet.stop();
});

/** Repeats `step` until each of the three replicas has been the one that it names. */
async function onEachReplica(step) {
  const reached = new Set();
  for (let tries = 0; reached.size < 3; tries++) {
    assert.ok(tries < 60, `Only replicas ${[...reached]} were reached`);
    const replica = await step(crypto.randomUUID());
    // Steps of three requests would always start on the same one, without a request in between.
    if (reached.has(replica)) await (await fetch(new URL('/elsewhere', fleet.url))).text();
    reached.add(replica);
  }
}

test('plain modern calls and their questions never touch the store', async (t) => {
  const commands = async () => Number(/total_commands_processed:(\d+)/.exec(await redis.info('stats'))[1]);
  // A replica announces its tools as it starts.
  const start = await until(async () => (await commands()) + 1 === (await commands()) && commands());
  const ada = await connectAs(t, fleet, MODERN, 'ada');
  await ada.client.listTools();
  await onEachReplica(async (nonce) => (await ada.call('echo', { nonce })).replica);
  await onEachReplica(async (nonce) => (await ada.call('converse', { nonce })).replica);
  assert.equal(await commands(), start + 1);
});

for (const kind of Object.keys(KINDS)) {
  test(`${kind}: a call that asks a question gets its answer and its state through another replica`, async (t) => {
    const ada = await connectAs(t, fleet, kind, 'ada');
    await onEachReplica(async (nonce) => {
      const { replica, askedBy, ...rest } = await ada.call('converse', { nonce });
      assert.deepEqual(rest, { caller: 'ada', nonce, word: "ada's word" });
      // A legacy call waits where it is, and a modern one comes back as a new request.
      assert.equal(askedBy === replica, kind !== MODERN);
      return replica;
    });
  });

  test(`${kind}: cancelling a call aborts its handler`, async (t) => {
    const ada = await connectAs(t, fleet, kind, 'ada');
    const [nonce, controller] = [crypto.randomUUID(), new AbortController()];
    const call = ada.call('echo', { nonce, heldOn: 'any' }, { signal: controller.signal });
    await until(() => fleet.printed(`ran ${nonce}`).length);
    controller.abort();
    await assert.rejects(call);
    await until(() => fleet.printed(`aborted ${nonce}`).length);
  });

  test(`${kind}: each change on any replica is heard once, and only by those who follow it`, async (t) => {
    const [ada, bob] = [await connectAs(t, fleet, kind, 'ada'), await connectAs(t, fleet, kind, 'bob')];
    await Promise.all([ada.follow('note://ada'), bob.follow('note://bob')]);
    await until(() => kind === MODERN || (ada.gets.length && bob.gets.length));
    const expected = [];
    const change = async (notice, tool, args) => {
      const { replica } = await bob.call(tool, args);
      expected.push(notice);
      await until(() => ada.notices.length >= expected.length);
      return replica;
    };
    await onEachReplica(() => change('note://ada', 'touch', { uri: 'note://ada' }));
    await change('notifications/tools/list_changed', 'grow', { name: crypto.randomUUID() });
    await until(() => bob.notices.length);
    assert.deepEqual([ada.notices, bob.notices], [expected, expected.slice(-1)]);
  });

  test(`${kind}: the gateway's variables are their owner's on every replica, and Redis cannot read them`, async (t) => {
    const [ada, bob] = [await connectAs(t, fleet, kind, `ada ${kind}`), await connectAs(t, fleet, kind, 'bob')];
    await ada.call('session', { action: 'setVariables', variables: { token: 'credential-of-ada' } });
    const holders = async (user) => {
      const replies = [];
      while (replies.length < 3) replies.push(await user.call('api_read', { operationId: 'whoami' }));
      return replies.map((reply) => /"holder":"?(\w+)/.exec(JSON.stringify(reply))[1]);
    };
    assert.deepEqual([await holders(ada), await holders(bob)], [Array(3).fill('ada'), Array(3).fill('null')]);
    for (const key of await redis.keys('*')) {
      const value = await redis.get(key);
      assert.match(value, /^v1\./);
      assert.doesNotMatch(key + atob(value.slice(3)), /credential-of|"version"/);
      assert.notEqual(await redis.pTTL(key), -1, `${key} never expires`);
    }
  });
}

test("a legacy session is its owner's alone, and ends on every replica", async (t) => {
  const ada = await connectAs(t, fleet, LEGACY, 'ada');
  const session = { 'mcp-session-id': ada.transport.sessionId };
  const statuses = async (name) => {
    const headers = { ...session, authorization: `Bearer ${fleet.tokenOf(name)}` };
    const ping = async () => (await speaker(fetch, fleet.url).post({ id: 'p', method: 'ping' }, headers)).status;
    return [await ping(), await ping(), await ping()];
  };
  assert.deepEqual(await statuses('ada'), [200, 200, 200]);
  assert.deepEqual(await statuses('bob'), [404, 404, 404]);
  await ada.transport.terminateSession();
  assert.deepEqual(await statuses('ada'), [404, 404, 404]);
});

test('a task is polled and answered through any replica', async (t) => {
  const ada = await connectAs(t, fleet, MODERN, 'ada');
  await onEachReplica(async (nonce) => {
    const { replica, ...rest } = await ada.runTask('converse_task', { nonce });
    assert.deepEqual(rest, { askedBy: replica, caller: 'ada', nonce, word: "ada's word" });
    return replica;
  });
});

test('a task is cancelled through another replica, by its owner alone', async (t) => {
  const [ada, bob] = [await connectAs(t, fleet, MODERN, 'ada'), await connectAs(t, fleet, MODERN, 'bob')];
  const nonce = crypto.randomUUID();
  const taskId = await ada.startTask('echo_task', { nonce, heldOn: 'any' });
  for (const method of ['get', 'cancel', 'cancel']) await assert.rejects(bob.tasks[method](taskId), { code: -32602 });
  await ada.tasks.cancel(taskId);
  await until(() => fleet.printed(`aborted ${nonce}`).length);
  assert.equal((await ada.tasks.get(taskId)).status, 'cancelled');
});

test('a client without the extension is told that the tool needs it', async (t) => {
  const ada = await connectAs(t, fleet, LEGACY, 'ada');
  await assert.rejects(ada.call('echo_task', {}), { code: -32021 });
});
