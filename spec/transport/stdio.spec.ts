import assert from 'node:assert/strict';
import { PassThrough, Writable } from 'node:stream';
import { test } from 'node:test';
import { serveStdio } from '../../lib/transport/stdio.ts';
import { deferred, testServer, textOf, until } from '../support/wire.ts';

const line = (id, method, params) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;

/** `reading` decides when the client takes each write. */
function serve(server, options, reading = Promise.resolve()) {
  const input = new PassThrough();
  const writes = [];
  const output = new Writable({ write: (chunk, _, done) => writes.push(`${chunk}`) && reading.then(() => done()) });
  const ended = serveStdio(server, { ...options, streams: { input, output } });
  const messages = () => writes.join('').split('\n').filter(Boolean).map(JSON.parse);
  return { input, output, writes, ended, messages };
}

test('junk and an overlong line get one error each, and the server carries on', async () => {
  const { input, ended, messages } = serve(testServer(), { maxLineBytes: 1000 });
  input.write('\ufeff\r\n{bad\r\n');
  for (let n = 0; n < 50; n++) input.write('x'.repeat(100));
  input.end(`\n${line(1, 'ping').trim()}`);
  await ended;
  assert.deepEqual(
    messages().map(({ id, error }) => [id, error?.code]),
    [
      [null, -32700],
      [null, -32600],
      [1, undefined],
    ],
  );
});

test('the answers to one chunk leave in one write, and a slow call holds up no other', async () => {
  const server = testServer();
  const gate = deferred();
  server.tool('slow', {}, () => gate.promise);
  const { input, writes, ended, messages } = serve(server);
  input.end(line(1, 'tools/call', { name: 'slow' }) + line(2, 'ping') + line(3, 'ping'));
  await until(() => writes.length === 1);
  gate.resolve('done');
  await ended;
  assert.deepEqual([writes.filter(Boolean).length, messages().map(({ id }) => id)], [2, [2, 3, 1]]);
});

test('a call that outlasts the grace period is aborted and told so, however much it reports', async () => {
  const server = testServer();
  server.tool('stuck', {}, (_, { log, signal }) => {
    const timer = setInterval(() => log('error', 'still here'), 5);
    signal.onabort = () => clearInterval(timer);
    return new Promise(() => {});
  });
  const { input, ended, messages } = serve(server, { graceMs: 50 });
  input.end(line(1, 'tools/call', { name: 'stuck' }));
  await ended;
  assert.match(messages().at(-1).error.message, /50 ms after the end of its input/);
});

test('while the client does not read, no more is run or read, and nothing is lost', async () => {
  const server = testServer();
  let runs = 0;
  server.tool('big', {}, () => `${++runs}`.padEnd(100_000));
  const reading = deferred();
  const { input, ended, messages } = serve(server, { graceMs: 1 }, reading.promise);
  input.end(Array.from({ length: 200 }, (_, id) => line(id, 'tools/call', { name: 'big' })).join(''));
  await until(() => runs > 0);
  await new Promise((resolve) => setTimeout(resolve, 20));
  assert.deepEqual([runs, input.isPaused()], [3, true]);
  reading.resolve();
  await ended;
  assert.equal(messages().filter(({ result }) => result).length, 200);
});

test('reading stops while too much input is waiting for its turn', async () => {
  const server = testServer({ maxConcurrent: 1 });
  const gate = deferred();
  server.tool('slow', {}, () => gate.promise);
  const { input, ended, messages } = serve(server);
  for (let id = 0; id < 20; id++)
    input.write(line(id, 'tools/call', { name: 'slow', arguments: { pad: 'x'.repeat(1_000_000) } }));
  input.end();
  await until(() => input.isPaused());
  gate.resolve('done');
  await ended;
  assert.equal(messages().length, 20);
});

test('a graceMs of Infinity waits for the last call', async () => {
  const server = testServer();
  server.tool('slow', {}, () => new Promise((resolve) => setTimeout(resolve, 20, 'done')));
  const { input, ended, messages } = serve(server, { graceMs: Infinity });
  input.end(line(1, 'tools/call', { name: 'slow' }));
  await ended;
  assert.equal(textOf(messages()[0]), 'done');
});

test('notifications are dropped while the client has too much left to read, and the answer is not', async () => {
  const server = testServer();
  server.tool('chatty', {}, (_, { log }) => {
    const page = 'x'.repeat(2 ** 23);
    for (let n = 0; n < 10; n++) log('error', page);
    return 'done';
  });
  const reading = deferred();
  const { input, writes, ended } = serve(server, {}, reading.promise);
  input.end(line(1, 'tools/call', { name: 'chatty' }));
  await until(() => writes.length > 0);
  reading.resolve();
  await ended;
  const sent = writes.filter(Boolean);
  assert.deepEqual([sent.length, textOf(JSON.parse(sent.at(-1)))], [9, 'done']);
});
