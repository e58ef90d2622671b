// The programs and commands of docs/tasks.md and docs/replicas.md.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { copyFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { PLAINWIRE, SECRET } from './fleet.ts';
import { Program, scratchFolder, startRedis } from './programs.ts';

const project = scratchFolder();
symlinkSync(join(import.meta.dirname, '../node_modules'), join(project, 'node_modules'));
for (const name of ['reports.js', 'replica.js']) {
  copyFileSync(join(import.meta.dirname, '../../docs/examples', name), join(project, name));
}
writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
const plainwire = (...args) => promisify(execFile)(process.execPath, [PLAINWIRE, ...args], { cwd: project });

test('plainwire call follows a task over stdio', async () => {
  const serve = [process.execPath, PLAINWIRE, 'serve', 'reports.js'];
  const { stdout, stderr } = await plainwire('call', 'report', 'pages=2', '--', ...serve);
  assert.equal(stdout, 'Wrote 2 pages\n');
  assert.match(stderr, /^Task \S+ is working/);
});

test('a task that a program started outlives it, and is collected through plainwire serve', async (t) => {
  const redis = await startRedis();
  const options = { cwd: project, env: { REDIS_URL: redis.url, PLAINWIRE_SECRET: SECRET, PORT: '0' } };
  const replicas = [['replica.js'], [PLAINWIRE, 'serve', 'reports.js', '--http', '--store', redis.url]].map(
    (args) => new Program(process.execPath, args, /http:\S+\n/, options),
  );
  t.after(() => Promise.all([...replicas, redis].map((program) => program.stop())));
  const [first, second] = await Promise.all(
    replicas.map(async (one) => /http:\S+/.exec((await one.start()).output)[0]),
  );

  const { stdout: taskId } = await plainwire('call', 'report', 'pages=10', '--detach', '--url', first);
  assert.equal(await replicas[0].stop('SIGTERM'), 0);
  assert.equal((await plainwire('call', '--task', taskId.trim(), '--url', second)).stdout, 'Wrote 10 pages\n');
});
