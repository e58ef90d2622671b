// What sharing state costs a replica and Redis. The floor is the same server with its state in memory.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { redisStore } from 'plainwire/store';
import { createClient } from 'redis';
import { startRedis } from '../../replicas/programs.ts';
import { interleave, medians, plainwireCommand, race, runsPerSecond, Served, wantsRow } from '../harness/index.ts';
import type { Row } from '../row.ts';

const MODERN = '2026-07-28';
const cwd = join(import.meta.dirname, '../servers');
const env = { PLAINWIRE_SECRET: crypto.randomUUID() };
const _meta = { 'io.modelcontextprotocol/clientCapabilities': { extensions: { 'io.modelcontextprotocol/tasks': {} } } };

const add = { name: 'add', arguments: { a: 2, b: 3 } };
const isWorking = ({ status }) => assert.equal(status, 'working');
const plainCall = () => ({
  method: 'tools/call',
  params: add,
  check: ({ content }) => assert.equal(content[0].text, '5'),
});

async function poll(served: Served) {
  const params = { taskId: '', _meta };
  const check = ({ taskId }) => Object.assign(params, { taskId });
  await served.call({ method: 'tools/call', params: { name: 'wait', _meta }, check });
  return { method: 'tasks/get', params, check: isWorking };
}

const WORK = [
  { work: 'Plain call, 2026-07-28', revision: MODERN, prepare: plainCall, skipsRedis: true },
  { work: 'Call in a legacy session', revision: '2025-11-25', prepare: plainCall },
  { work: 'Poll of a task', revision: MODERN, prepare: poll },
  {
    work: 'Task, started and ended',
    revision: MODERN,
    prepare: () => ({ method: 'tools/call', params: { ...add, _meta }, check: isWorking }),
  },
];

async function messageRate(client) {
  const store = redisStore(client, { secret: env.PLAINWIRE_SECRET });
  let heard = (_message: string) => {};
  await store.subscribe('bench', (message) => heard(message));
  const roundTrip = () =>
    new Promise((resolve, reject) => {
      heard = resolve;
      store.publish('bench', 'note://changed').catch(reject);
    });
  return race({ plainwire: () => runsPerSecond(async () => assert.equal(await roundTrip(), 'note://changed')) });
}

export default async function* replicas(): AsyncIterable<Row> {
  const redis = await startRedis();
  const client = await createClient({ url: redis.url }).connect();
  const redisSeconds = async () => {
    const [, system, user] = /used_cpu_sys:(\S+)\s+used_cpu_user:(\S+)/.exec(await client.info('cpu'));
    return Number(system) + Number(user);
  };
  async function measure({ served, call }, seconds?: number) {
    const before = await redisSeconds();
    const { rate, count } = await served.load({ calls: [call], inFlight: 16 }, seconds);
    return { rate, redisRate: count / ((await redisSeconds()) - before) };
  }

  try {
    for (const { work, revision, prepare, skipsRedis } of WORK.filter(({ work }) => wantsRow(work))) {
      const start = async (...flags: string[]) => {
        const args = [plainwireCommand, 'serve', 'replica.js', '--http', '--port', '0', ...flags];
        const served = await Served.start(args, { transport: 'http', revision, cwd, env });
        return { served, call: await prepare(served) };
      };
      const servers = { plainwire: await start('--store', redis.url), floor: await start() };
      await interleave(servers, (server) => measure(server, 2), 1);
      const samples = await interleave(servers, measure);
      await Promise.all(Object.values(servers).map(({ served }) => served.stop()));

      const row = { unit: 'calls/s', better: 'higher' } as const;
      yield { ...row, work, results: medians(samples, ({ rate }) => rate) };
      if (skipsRedis) continue;
      const { plainwire } = medians(samples, ({ redisRate }) => redisRate);
      yield { ...row, work: `${work}, by Redis's CPU time`, results: { plainwire } };
    }
    const work = 'Message between replicas, sent and heard';
    if (wantsRow(work)) yield { work, unit: 'messages/s', better: 'higher', results: await messageRate(client) };
  } finally {
    client.destroy();
    await redis.stop();
  }
}
