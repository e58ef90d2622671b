// Servers that are odd and correct. None may be accused.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { check } from '../../lib/check/index.ts';
import { folderWith } from '../cli/client/support.ts';
import { guard } from './support/broken.ts';
import { child, failure, idsIn, inMemory, JUNE, MARCH, MODERN, NOVEMBER, notice, overHttp } from './support/index.ts';

const log = notice('notifications/message', { level: 'info', data: 'Starting' });
const stream = (body, headers) => ({ status: 200, body, headers: { ...headers, 'content-type': 'text/event-stream' } });
/** Answers each request on a stream that `frame` writes. */
const streaming = (frame) => (request, sound) => {
  const { status, body, headers } = sound();
  const isJson = status === 200 && headers?.['content-type'] === 'application/json';
  return isJson
    ? stream(frame(body, headers['mcp-session-id'] ?? request.headers['mcp-session-id']), headers)
    : { status, body, headers };
};
const withExtras = (extras) => ({ change: ({ result }) => void Object.assign(result ?? {}, extras) });

const SERVERS = {
  'has no capabilities': () => inMemory({ capabilities: {} }),
  'pages its tools one at a time': () => inMemory({ pageSize: 1 }),
  'adds fields of its own': () => inMemory(withExtras({ 'com.example/cost': 3 })),
  'speaks an older revision, with a modern field in its results': () =>
    overHttp({ versions: [MARCH], ...withExtras({ resultType: 'complete' }) }),
  'speaks both eras, and logs as it starts': () => inMemory({ first: ({ id }, { send }) => id === 1 && send(log) }),
  'speaks an older revision, and logs on the stream of each request': () =>
    overHttp({ versions: [MARCH], first: ({ method }, { send }) => method === 'server/discover' && send(log) }),
  'answers only on streams, with a BOM and bare carriage returns': () =>
    overHttp({ http: streaming((json) => `\ufeff: hi\r\rdata: ${json}\r\r`) }),
  'numbers the events of each session from 1': () => {
    const counts = {};
    const next = (session) => (counts[session] = (counts[session] ?? 0) + 1);
    return overHttp({ sessions: true, http: streaming((json, session) => `id: ${next(session)}\ndata: ${json}\n\n`) });
  },
  'ends a session when its GET stream is closed': () => {
    const ended = new Set();
    const http = ({ method, headers: { 'mcp-session-id': id } }) =>
      ended.has(id) ? { status: 404 } : method === 'GET' && id && ended.add(id) && stream('');
    return overHttp({ sessions: true, http });
  },
  'is behind a proxy that refuses a request without Mcp-Method': () =>
    overHttp({ versions: [MODERN], http: ({ headers }) => !headers['mcp-method'] && { status: 422 } }),
  'takes one session in its life': () => {
    let handshakes = 0;
    return overHttp({ http: ({ message }) => message?.method === 'initialize' && handshakes++ > 0 && { status: 400 } });
  },
  'needs a token': () => overHttp(guard()),
  'keeps its metadata behind a redirect to another origin': () => {
    const { auth, http } = guard();
    const moved = { status: 302, headers: { location: 'https://elsewhere.example/m' } };
    return overHttp({ auth, http: (request) => (request.path === '/mcp' ? http(request) : moved) });
  },
};

describe('clean: a server that', { concurrency: true }, () => {
  for (const [name, target] of Object.entries(SERVERS)) {
    test(name, async () => {
      const { findings, ok } = await check(target(), { clients: ['none'] });
      assert.deepEqual(
        { findings: findings.map(({ id, message }) => `${id}: ${message}`), ok },
        { findings: [], ok: true },
      );
    });
  }

  test('holds a lock, and is slow to give it up', async (t) => {
    const report = await check(child('locks', join(folderWith(t), 'lock')), { revisions: [NOVEMBER, JUNE, MARCH] });
    assert.deepEqual([report.findings, report.revisions], [[], [NOVEMBER, MARCH]]);
  });

  test('is modern only, and is started twice', async () => {
    let starts = 0;
    const report = await check((listener) => ++starts && inMemory({ versions: [MODERN] })(listener));
    assert.deepEqual([report.findings, report.revisions, starts], [[], [MODERN], 2]);
  });
});

describe('not checked in full, but with no broken MUST: a server that', { concurrency: true }, () => {
  const outcome = (report) => [report.ok, idsIn(report), report.findings.some(({ level }) => level === 'must')];

  test('speaks only a revision newer than ours', async () => {
    const change = ({ id }) => ({ jsonrpc: '2.0', id, ...failure(-32022, { supported: ['2030-01-01'] }) });
    const report = await check(inMemory({ change }));
    assert.deepEqual(outcome(report), [false, [], false]);
    assert.match(report.problem, /does not speak/);
  });

  test('is slower to start than the timeout', async () => {
    const report = await check(inMemory({ first: () => true }), { timeout: 20 });
    assert.deepEqual(outcome(report), [false, ['no-revision'], false]);
  });

  test('is slower to list its tools than the timeout', async () => {
    const report = await check(inMemory({ methods: { 'tools/list': () => {} } }), { timeout: 200, revisions: [JUNE] });
    assert.deepEqual(outcome(report), [false, ['slow-answer:tools/list'], false]);
  });

  test('cannot start again while its lock is held', async () => {
    let starts = 0;
    const report = await check((listener) => inMemory(starts++ ? { first: (_, { die }) => die() } : {})(listener));
    assert.deepEqual(outcome(report), [false, ['unavailable'], false]);
    assert.deepEqual(report.revisions, [NOVEMBER]);
  });

  test('wants a token only after the handshake', async () => {
    const report = await check(
      overHttp({ http: ({ message }) => message?.method === 'tools/list' && { status: 401 } }),
    );
    assert.deepEqual(outcome(report), [false, [], false]);
    assert.match(report.problem, /tools\/list.*401.*--header/);
  });
});
