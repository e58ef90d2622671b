import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { elicit } from '../../lib/server/index.ts';
import { connect } from '../../lib/transport/client/web.ts';
import { servePort, textHandler } from '../../lib/transport/embed.ts';
import { deferred, LEGACY, MODERN, modernMeta, testServer, textOf, until } from '../support/wire.ts';

const question = elicit('name', { message: 'Who?', requestedSchema: { type: 'object', properties: {} } });

function serverWithTools() {
  const server = testServer();
  const started = deferred();
  server.tool('echo', {}, ({ text }, { progress }) => {
    progress(1);
    return text;
  });
  server.tool('session', {}, (_, { sessionId }) => sessionId);
  server.tool('ask', {}, (_, { answer }) => answer(question)?.action ?? question);
  server.tool('wait', {}, (_, { signal }) => new Promise(() => started.resolve(signal)));
  return { server, waiting: started.promise };
}

const message = (fields) => JSON.stringify({ jsonrpc: '2.0', ...fields });
const modern = (method, params) =>
  message({ id: 1, method, params: { ...params, _meta: modernMeta({}, { progressToken: 'p' }) } });
const call = (name, args) => modern('tools/call', { name, arguments: args });
const answerTo = async (handle, text) => JSON.parse(await handle(text));
const initialize = message({
  id: 0,
  method: 'initialize',
  params: { protocolVersion: LEGACY, capabilities: { elicitation: {} } },
});
const legacyAsk = message({ id: 1, method: 'tools/call', params: { name: 'ask' } });

describe('textHandler', () => {
  test('gives each call its own answer, though an earlier one with the same id is still running', async () => {
    const handle = textHandler(serverWithTools().server);
    handle(call('wait'));
    assert.equal(textOf(await answerTo(handle, call('echo', { text: 'é😀' }))), 'é😀');
  });

  test('gives nothing for a notification or a cancelled request, and an error for junk', async () => {
    const handle = textHandler(serverWithTools().server);
    const cancelled = handle(call('wait'));
    assert.equal(await handle(message({ method: 'notifications/cancelled', params: { requestId: 1 } })), undefined);
    assert.equal(await cancelled, undefined);
    assert.equal((await answerTo(handle, '{')).error.code, -32700);
    await assert.rejects(handle({ jsonrpc: '2.0' }), /as JSON text/);
  });

  test('passes progress, questions and change notices to send', async () => {
    const { server } = serverWithTools();
    const sent = [];
    const handle = textHandler(server, { send: (text) => sent.push(JSON.parse(text)) });
    await handle(call('echo', { text: '' }));
    await handle(initialize);
    const asking = answerTo(handle, legacyAsk);
    await handle(message({ id: sent[1].id, result: { action: 'decline' } }));
    assert.equal(textOf(await asking), 'decline');
    server.tool('new', {}, () => '');
    await until(() => sent.length === 3);
    assert.deepEqual(
      sent.map(({ method }) => method),
      ['notifications/progress', 'elicitation/create', 'notifications/tools/list_changed'],
    );
  });

  test('without send, fails the requests that would wait for ever', async () => {
    const handle = textHandler(serverWithTools().server);
    const listening = await answerTo(handle, modern('subscriptions/listen', { notifications: {} }));
    assert.match(listening.error.message, /the send option/);
    await handle(initialize);
    assert.match(textOf(await answerTo(handle, legacyAsk)), /the send option/);
  });

  test('keeps the sessions of two clients apart', async () => {
    const { server } = serverWithTools();
    const [one, other] = [textHandler(server), textHandler(server)];
    const sessionOf = async (handle) => textOf(await answerTo(handle, call('session')));
    assert.equal(await sessionOf(one), await sessionOf(one));
    assert.notEqual(await sessionOf(one), await sessionOf(other));
  });

  test('refuses a message over the limit, and serves the next', async () => {
    const { server } = serverWithTools();
    const text = call('echo', { text: 'fits' });
    const handle = textHandler(server, { maxMessageLength: text.length });
    assert.match((await answerTo(handle, `${text} `)).error.message, /maxMessageLength/);
    assert.equal(textOf(await answerTo(handle, text)), 'fits');
    assert.match((await answerTo(textHandler(server), ' '.repeat(2 ** 25 + 1))).error.message, /33554432 characters/);
  });

  test('once closed, cancels what is running and refuses what follows', async () => {
    const { server, waiting } = serverWithTools();
    const handle = textHandler(server);
    const running = answerTo(handle, call('wait'));
    handle.close();
    assert.equal((await waiting).aborted, true);
    for (const answer of [running, answerTo(handle, call('echo', { text: '' }))]) {
      assert.match((await answer).error.message, /has closed this connection/);
    }
  });
});

describe('servePort', () => {
  async function overChannel(t, options) {
    const { server, waiting } = serverWithTools();
    const { port1, port2 } = new MessageChannel();
    t.after(() => port1.close());
    const served = servePort(server, port1);
    return { served, waiting, port: port2, client: await connect({ port: port2, ...options }) };
  }

  for (const protocolVersion of [LEGACY, MODERN]) {
    test(`serves a client on ${protocolVersion}`, async (t) => {
      const { client } = await overChannel(t, { protocolVersion, onElicit: () => ({ action: 'decline' }) });
      assert.equal(client.protocolVersion, protocolVersion);
      const steps = [];
      const echoed = await client.callTool('echo', { text: 'hi' }, { onProgress: (step) => steps.push(step.progress) });
      assert.deepEqual([echoed.content[0].text, steps], ['hi', [1]]);
      assert.equal((await client.callTool('ask')).content[0].text, 'decline');
    });
  }

  test('leaves alone the messages that are not strings', async (t) => {
    const { client, port } = await overChannel(t);
    const heard = [];
    port.addEventListener('message', ({ data }) => heard.push(data));
    port.postMessage({ own: 'business' });
    await client.callTool('session');
    assert.equal(heard.length, 1);
  });

  test('cancels running requests when the other end closes', async (t) => {
    const { client, waiting } = await overChannel(t);
    const failed = assert.rejects(client.callTool('wait'));
    const signal = await waiting;
    await client.close();
    await until(() => signal.aborted);
    await failed;
  });

  test('once closed, tells its client so', async (t) => {
    const { client, served } = await overChannel(t);
    served.close();
    await assert.rejects(client.callTool('session'), /has closed this connection/);
  });

  test('refuses a window', () => {
    assert.throws(() => servePort(testServer(), { [Symbol.toStringTag]: 'Window' }), /Any site can post to a window/);
  });
});
