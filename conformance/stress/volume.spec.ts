import assert from 'node:assert/strict';
import { test } from 'node:test';
import { LEGACY, MODERN, textOf, until } from '../../spec/support/wire.ts';
import {
  assertFlat,
  assertServes,
  connectTo,
  repeat,
  size,
  startServer,
  toolCall,
  WITH_REPLAY_MIB,
} from './harness.ts';

const succeeds = (answer, nonce) => !answer.result.isError && textOf(answer) === nonce;
const fails = (answer, nonce) => answer.result.isError && textOf(answer) === nonce;
const isToolError = ({ result }) => result.isError;
const isInternalError = ({ error }) => error.code === -32603;
const tool = (name, isRight) => [(nonce) => toolCall(name, { nonce }), isRight];

/** Each is a request for a nonce, and the test of its answer. */
const MIX = [
  tool('echo', succeeds),
  tool('later', succeeds),
  tool('stream', succeeds),
  tool('throws', fails),
  tool('rejects', fails),
  tool('rejects_nothing', isToolError),
  tool('rejects_trap', ({ result, error }) => error ?? result.isError),
  tool('junk', isToolError),
  tool('bad_log', ({ result }) => result),
  tool('circular', isInternalError),
  tool('unserialisable', isInternalError),
  tool('absent', ({ error }) => error.code === -32602),
  [() => toolCall('echo', { nonce: 1 }), isToolError],
  [(nonce) => [`unknown/${nonce}`], ({ error }, nonce) => error.code === -32601 && error.message.endsWith(nonce)],
  [(nonce) => ['resources/read', { uri: `note://${nonce}` }], ({ result }, nonce) => result.contents[0].text === nonce],
  [
    (nonce) => ['prompts/get', { name: 'say', arguments: { nonce } }],
    ({ result }, nonce) => result.messages[0].content.text === nonce,
  ],
  [() => ['tools/list'], ({ result }) => result.tools[0].name === 'echo'],
];

for (const transport of ['stdio', 'http', 'fetch']) {
  const calls = size(transport === 'stdio' ? 10_000 : 2000, 1_000_000);

  test(`${transport}: ${calls} mixed calls are each answered rightly, in flat memory`, async (t) => {
    const server = await startServer(t, transport);
    // Over HTTP several callers of both eras use the same request ids. A pipe has one caller, who changes era.
    const revisions = transport === 'stdio' ? [LEGACY] : [LEGACY, LEGACY, MODERN, MODERN];
    const clients = await Promise.all(revisions.map((revision) => connectTo(server, revision)));
    const run = (count) =>
      repeat(count, 32, async (index) => {
        const [client, [request, isRight]] = [clients[index % clients.length], MIX[index % MIX.length]];
        if (transport === 'stdio') client.revision = index % 2 ? MODERN : LEGACY;
        const answer = await client.call(...request(`n${index}`));
        if (!isRight(answer, `n${index}`)) assert.fail(`${request(`n${index}`)[0]} got ${JSON.stringify(answer)}`);
      });
    await run(calls / 2);
    const before = await server.mib();
    await run(calls / 2);
    await assertFlat(t, server, before, transport === 'stdio' ? 2 : WITH_REPLAY_MIB);
  });
}

for (const transport of ['http', 'fetch']) {
  const [sessions, streams] = [size(1000, 100_000), size(100, 5000)];

  test(`${transport}: ${sessions} abandoned sessions take flat memory, and one in use is kept`, async (t) => {
    const server = await startServer(t, transport, size({ maxSessions: 150 }, {}));
    const [abandoned, active] = [await connectTo(server, LEGACY), await connectTo(server, LEGACY)];
    const abandon = (count) =>
      repeat(count, 16, (index) => Promise.all([connectTo(server, LEGACY), index % 25 === 0 && assertServes(active)]));
    await abandon(sessions / 2);
    const before = await server.mib();
    await abandon(sessions / 2);
    await assertFlat(t, server, before);
    assert.equal((await abandoned.send('POST', 'ping')).statusCode, 404);
  });

  test(`${transport}: ${streams} open streams each hear only their own notice, and leave nothing behind`, async (t) => {
    const server = await startServer(t, transport, { maxInFlight: streams + 32 });
    const caller = await connectTo(server, MODERN);
    async function listen(index) {
      const uri = `note://${index}`;
      const client = await connectTo(server, index % 2 ? LEGACY : MODERN);
      if (client.session) await client.call('resources/subscribe', { uri });
      const response = await (client.session
        ? client.send('GET')
        : client.send('POST', 'subscriptions/listen', { notifications: { resourceSubscriptions: [uri] } }));
      const heard = [];
      response.on('data', (chunk) => heard.push(...(`${chunk}`.match(/(?<="uri":")[^"]+/g) ?? [])));
      return { uri, client, response, heard };
    }
    async function round() {
      const open = [];
      await repeat(streams, 16, async (index) => open.push(await listen(index)));
      await repeat(streams, 16, (index) => caller.call(...toolCall('touch', { nonce: `${index}` })));
      await until(() => open.every(({ heard }) => heard.length > 0));
      t.diagnostic(`memory while they are open: ${(await server.mib()).toFixed(1)} MiB`);
      await repeat(streams, 16, async (index) => {
        const { uri, client, response, heard } = open[index];
        assert.deepEqual(heard, [uri]);
        response.on('error', () => {}).destroy();
        if (client.session) (await client.send('DELETE')).resume();
      });
    }
    await round();
    const before = await server.mib();
    await round();
    await assertFlat(t, server, before);
  });
}
