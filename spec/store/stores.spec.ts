import assert from 'node:assert/strict';
import { test } from 'node:test';
import { memoryStore, parseRecord } from '../../lib/server/store.ts';
import { sharedStore } from '../../lib/store/index.ts';
import { testStoreContract } from '../support/store-contract.ts';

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

test('a record in a later format is refused, not misread', () => {
  assert.throws(() => parseRecord('{"version":2}'), /newer plainwire/);
});
