import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { redisStore } from 'plainwire/store';
import { createClient } from 'redis';
import { speaker } from '../../spec/support/http.ts';
import { testStoreContract } from '../../spec/support/store-contract.ts';
import { PLAINWIRE, SECRET } from './fleet.ts';
import { freePort, Program, startRedis } from './programs.ts';

const password = 'p@ss/w%rd:';
const redis = await startRedis('--requirepass', password);
const opened = [];
after(() => {
  for (const client of opened) client.destroy();
  return redis.stop();
});

async function open(options) {
  const client = await createClient({ url: redis.url, password })
    .on('error', () => {})
    .connect();
  opened.push(client);
  return redisStore(client, { secret: SECRET, timeoutMs: 20_000, ...options });
}

testStoreContract('Redis', open);

test('replicas that race to update a record lose nothing', async () => {
  const stores = [await open(), await open(), await open()];
  const add = (store) => store.update('raced', (count = 0) => `${Number(count) + 1}`, 60_000);
  await Promise.all(stores.flatMap((store) => Array.from({ length: 30 }, () => add(store))));
  assert.equal(await stores[0].get('raced'), '90');
});

test('a prefix keeps fleets apart, and another secret opens nothing', async () => {
  await (await open()).set('shared', 'ours', 60_000);
  assert.equal(await (await open({ prefix: 'other:' })).get('shared'), undefined);
  await assert.rejects((await open({ secret: 'o'.repeat(32) })).get('shared'), /same secret/);
});

test('a Redis that has frozen fails an operation in time', async (t) => {
  const store = await open({ timeoutMs: 50 });
  redis.process.kill('SIGSTOP');
  t.after(() => redis.process.kill('SIGCONT'));
  await assert.rejects(store.get('any'), /The store is unavailable \(no answer in 50 ms\)/);
});

function serve(t, url, env) {
  const args = [PLAINWIRE, 'serve', 'app.js', '--http', '--port', '0', '--store', url];
  const options = { cwd: import.meta.dirname, env: { PLAINWIRE_SECRET: SECRET, ...env } };
  const replica = new Program(process.execPath, args, /Serving MCP at \S+\n/, options);
  t.after(() => replica.stop());
  return replica.start();
}

test('--store takes its password from the environment', async (t) => {
  const { output } = await serve(t, redis.url, { PLAINWIRE_STORE_PASSWORD: password });
  assert.ok((await speaker(fetch, /http:\S+/.exec(output)[0]).initialize())['mcp-session-id']);
});

test('--store refuses to start with a Redis that it cannot use, and shows no password', async (t) => {
  await assert.rejects(serve(t, redis.url), /The store is unavailable \(NOAUTH/);
  await assert.rejects(serve(t, redis.url.replace('//', '//:hunter2@')), /^(?!.*hunter2).*\(WRONGPASS/s);
  await assert.rejects(serve(t, `redis://127.0.0.1:${await freePort()}`), /ECONNREFUSED.*Check the URL of --store/);
});
