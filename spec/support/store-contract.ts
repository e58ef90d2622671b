// What every implementation of the store must do.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from './wire.ts';

export function testStoreContract(name, open) {
  test(`${name} keeps a value until it is deleted or expires`, async () => {
    const store = await open();
    await store.set('kept', 'é', 60_000);
    await store.set('brief', 'x', 20);
    await until(async () => (await store.get('brief')) === undefined);
    assert.equal(await store.get('kept'), 'é');
    await store.delete('kept');
    assert.equal(await store.get('kept'), undefined);
  });

  test(`${name} loses no concurrent update`, async () => {
    const store = await open();
    await Promise.all(
      Array.from({ length: 120 }, () => store.update('n', async (n) => `${Number(n ?? 0) + 1}`, 60_000)),
    );
    assert.equal(await store.update('n', () => undefined, 60_000), '120');
    await assert.rejects(
      store.update('n', () => assert.fail('own fault'), 60_000),
      { message: 'own fault' },
    );
  });

  test(`${name} delivers messages in order, on their channel, until told to stop`, async () => {
    const store = await open();
    const [heard, all] = [[], []];
    const stop = await store.subscribe('c', (message) => heard.push(message));
    await store.subscribe('c', (message) => all.push(message));
    await Promise.all([store.publish('c', 'x'.repeat(500_000)), store.publish('other', 'no'), store.publish('c', 'b')]);
    await until(() => heard.length === 2);
    stop();
    await store.publish('c', 'late');
    await until(() => all.length === 3);
    assert.deepEqual(
      heard.map((message) => message[0]),
      ['x', 'b'],
    );
  });
}
