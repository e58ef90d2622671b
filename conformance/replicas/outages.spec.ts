// A replica restarts, a replica is killed, and the store goes down, each while the official clients are calling.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { deferred, until } from '../../spec/support/wire.ts';
import { connectAs, KINDS, LEGACY, MODERN } from './clients.ts';
import { startFleet } from './fleet.ts';

const fleet = await startFleet();
after(() => fleet.stop());

const succeeds = (promise) => promise.catch(() => false);
const release = (replica) => fleet.replicas[replica].process.stdin.write('\n');
const whereRan = (nonce) => until(() => fleet.printed(`ran ${nonce}`).length && fleet.printed(`ran ${nonce}`));

/** Calls without pause as two callers for each kind of client. `tools` take turns, where the client can run them. */
async function startLoad(t, tools) {
  const kinds = Object.keys(KINDS).flatMap((kind) => [kind, kind]);
  const users = await Promise.all(kinds.map((kind, index) => connectAs(t, fleet, kind, `user-${index}`)));
  const calls = [];
  let isOver = false;
  async function work(user) {
    const usable = tools.filter((tool) => user.tasks || !tool.endsWith('_task'));
    for (let turn = 0; !isOver; turn++) {
      const [tool, args] = [usable[turn % usable.length], { nonce: crypto.randomUUID(), ms: turn % 20 }];
      const call = { user, tool, nonce: args.nonce, started: performance.now() };
      try {
        call.answer = await (tool.endsWith('_task') ? user.runTask(tool, args) : user.call(tool, args));
      } catch (error) {
        call.error = error;
      }
      calls.push(call);
    }
  }
  const workers = users.flatMap((user) => [work(user), work(user)]);
  const stop = async () => {
    isOver = true;
    await Promise.all(workers);
  };
  t.after(() => void stop());
  return {
    users,
    /** Waits until that many more calls have ended. */
    async more(count) {
      const target = calls.length + count;
      await until(() => calls.length >= target);
    },
    /** Holds every answer against its call, and gives the calls that had none. */
    async failures() {
      await stop();
      for (const { user, tool, nonce, answer } of calls) {
        assert.ok(fleet.printed(`ran ${nonce}`).length <= 1, 'a call ran twice');
        if (!answer) continue;
        const word = tool.startsWith('converse') ? `${user.name}'s word` : undefined;
        assert.deepEqual([answer.caller, answer.nonce, answer.word], [user.name, nonce, word]);
      }
      const failed = calls.filter(({ answer }) => !answer);
      t.diagnostic(`${calls.length} calls, of which ${failed.length} failed`);
      return failed;
    },
  };
}

/** Starts a task on each replica, which waits to be released. */
async function heldTasks(user) {
  const taskIds = [];
  await until(async () => {
    const nonce = crypto.randomUUID();
    const taskId = await user.startTask('echo_task', { nonce, heldOn: 'any' });
    const [replica] = await whereRan(nonce);
    if (taskIds[replica]) await user.tasks.cancel(taskId);
    else taskIds[replica] = taskId;
    return taskIds.filter(Boolean).length === 3;
  });
  return taskIds;
}

const rejoined = (user, replica) => until(async () => (await user.call('echo', {})).replica === replica);

test('a replica restarts under load, and no call or task fails', async (t) => {
  const ada = await connectAs(t, fleet, MODERN, 'ada');
  const taskIds = await heldTasks(ada);
  const load = await startLoad(t, ['echo', 'converse', 'echo_task', 'converse_task']);
  await load.more(150);
  const stopped = fleet.replicas[1].stop('SIGTERM');
  await until(() => /Connection refused/.test(fleet.nginx.output));
  await load.more(30);
  for (const replica of [0, 1, 2]) release(replica);
  assert.equal(await stopped, 0);
  await fleet.replicas[1].start();
  await rejoined(ada, 1);
  await load.more(100);
  assert.deepEqual(
    (await load.failures()).map(({ tool, error }) => `${tool}: ${error}`),
    [],
  );
  for (const [replica, taskId] of taskIds.entries()) {
    assert.equal((await ada.finishTask(taskId)).result?.structuredContent.replica, replica);
  }
});

test('a replica is killed under load, and only its own calls and tasks are lost', async (t) => {
  const ada = await connectAs(t, fleet, MODERN, 'ada');
  const taskIds = await heldTasks(ada);
  const load = await startLoad(t, ['echo']);
  const held = [];
  while (new Set(held.map(({ replica }) => replica)).size < 3) {
    const nonce = crypto.randomUUID();
    const outcome = succeeds(load.users[held.length % 6].call('echo', { nonce, heldOn: 'any' }));
    held.push({ nonce, outcome, replica: (await whereRan(nonce))[0] });
  }
  await load.more(100);
  await fleet.replicas[2].stop('SIGKILL');
  const killed = performance.now();
  await load.more(200);
  for (const replica of [0, 1]) release(replica);

  for (const { nonce, outcome, replica } of held)
    assert.equal((await outcome).nonce, replica === 2 ? undefined : nonce);
  for (const { nonce, started, error } of await load.failures()) {
    assert.match(error.message, /502/);
    assert.ok(started < killed, 'a call that began after the kill failed');
    assert.deepEqual(
      fleet.printed(`ran ${nonce}`).filter((replica) => replica !== 2),
      [],
    );
  }
  const ended = await Promise.all(taskIds.map(ada.finishTask));
  assert.deepEqual(
    ended.map(({ status }) => status),
    ['completed', 'completed', 'failed'],
  );
  assert.match(ended[2].error.message, /has stopped/);
  await fleet.replicas[2].start();
  await rejoined(ada, 2);
});

test('a client is told to give up the stream of a call that died, and still hears notices', async (t) => {
  const ada = await connectAs(t, fleet, LEGACY, 'ada');
  await ada.follow('note://ada');
  await until(() => ada.gets.length);
  // Each replica holds a call that is waiting for its answer, on a stream that the client will try to resume.
  let asked = 0;
  ada.say = () => ++asked && deferred().promise;
  for (const count of [1, 2, 3]) {
    succeeds(ada.call('converse', {}));
    await until(() => asked === count);
  }
  await fleet.replicas[0].stop('SIGKILL');
  await until(() => ada.gets.includes(204));
  await until(async () => (await ada.call('touch', { uri: 'note://ada' })) && ada.notices.includes('note://ada'));
  await fleet.replicas[0].start();
  await rejoined(ada, 0);
});

test('while the store is down what needs it fails clearly, and afterwards all goes on', async (t) => {
  const [ada, bob] = [await connectAs(t, fleet, MODERN, 'ada'), await connectAs(t, fleet, LEGACY, 'bob')];
  await ada.follow('note://ada');
  const taskIds = await heldTasks(ada);
  await fleet.redis.stop('SIGTERM');
  const outlastsLeases = sleep(2500);

  for (const _replica of fleet.replicas) {
    for (const needsStore of [
      () => bob.call('echo', {}),
      () => connectAs(t, fleet, LEGACY, 'eve'),
      () => ada.startTask('echo_task', {}),
      () => ada.tasks.get(taskIds[0]),
      () => ada.call('session', { action: 'getVariables' }),
    ]) {
      await assert.rejects(needsStore, /The store is unavailable/);
    }
    assert.equal((await ada.call('converse', { nonce: 'n' })).word, "ada's word");
  }
  release(0);
  await outlastsLeases;
  await fleet.redis.start();

  // Polling from the first moment, when the leases have run out and no replica has yet renewed its own.
  await until(async () => {
    await Promise.all(taskIds.map((taskId) => succeeds(ada.tasks.get(taskId))));
    // An answer to a question is lost at a replica whose second connection is not yet back.
    return fleet.replicas.every(({ output }) => /store is back/.test(output)) && fleet.reachesStore();
  });
  for (const replica of [1, 2]) release(replica);
  await until(async () => (await Promise.all([0, 1, 2].map(() => succeeds(bob.call('converse', {}))))).every(Boolean));
  const ended = await Promise.all(taskIds.map(ada.finishTask));
  assert.deepEqual(
    ended.map(({ status }) => status),
    Array(3).fill('completed'),
  );
  for (const _replica of fleet.replicas) await ada.call('touch', { uri: 'note://ada' });
  await until(() => ada.notices.filter((notice) => notice === 'note://ada').length === 3);
});
