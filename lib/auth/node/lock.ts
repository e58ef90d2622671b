import { readFile, rm, stat, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

/** Twice the time-out of the one request that is made under the lock. */
const ABANDONED_MS = 30_000;
const POLL_MS = 20;

/** Runs `job` while no other process that locks `path` does. The file names its holder, who may die holding it. */
export async function withLock<T>(path: string, job: () => Promise<T>): Promise<T> {
  const release = () => rm(path, { force: true });
  while (!(await take(path))) {
    if (!(await isAbandoned(path))) await sleep(POLL_MS);
    // One at a time, or a second waiter could remove the lock that the first has taken since.
    else await withLock(`${path}.lock`, async () => (await isAbandoned(path)) && release());
  }
  return job().finally(release);
}

function take(path: string): Promise<boolean> {
  return writeFile(path, `${process.pid} ${hostname()}`, { flag: 'wx', mode: 0o600 }).then(
    () => true,
    (error) => error.code !== 'EEXIST' && Promise.reject(error),
  );
}

async function isAbandoned(path: string): Promise<boolean> {
  const held = await Promise.all([stat(path), readFile(path, 'utf8').catch(() => '')]).catch(() => undefined);
  if (!held) return false;
  const [pid, host] = held[1].split(' ');
  return Math.abs(Date.now() - held[0].mtimeMs) > ABANDONED_MS || (host === hostname() && hasEnded(Number(pid)));
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
