import assert from 'node:assert/strict';
import { test } from 'node:test';
import { memoryStore, parseRecord } from '../../lib/server/store.ts';
import { sharedStore } from '../../lib/store/index.ts';
import { testStoreContract } from '../support/store-contract.ts';
import { deferred } from '../support/wire.ts';

testStoreContract('the memory store', memoryStore);
testStoreContract('a shared store', () => sharedStore(memoryStore(), { secret: 's'.repeat(32), timeoutMs: 20_000 }));

test('a full memory store lets go of what was written longest ago', async () => {
  for (const limits of [{ maxRecords: 2 }, { maxLength: 4 }]) {
    const store = memoryStore(limits);
    for (const key of ['a', 'b', 'a', 'c']) await store.set(key, 'xx', 60_000);
    assert.deepEqual(await Promise.all([...'abc'].map(store.get)), ['xx', undefined, 'xx']);
  }
  await assert.rejects(memoryStore({ maxLength: 1 }).set('a', 'xx', 1), /over the store's limit/);
});

test('an update that has timed out does not happen later', async () => {
  const [backend, gate] = [memoryStore(), deferred()];
  const late = [];
  const update = (...args) => late[late.push(gate.promise.then(() => backend.update(...args))) - 1];
  const store = sharedStore({ update }, { secret: 's'.repeat(32), timeoutMs: 1 });
  await assert.rejects(
    store.update('a', () => 'x', 60_000),
    /no answer/,
  );
  gate.resolve();
  assert.deepEqual(await Promise.all(late), [undefined]);
});

test('a record in a later format is refused, not misread', () => {
  assert.throws(() => parseRecord('{"version":2}'), /newer plainwire/);
});
