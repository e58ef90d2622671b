// Child processes that can be ended together with everything they started.
import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from 'node:child_process';

export interface SpawnOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
}

const WINDOWS = process.platform === 'win32';
const live = new Set<number>();

/** Our environment less plainwire's own settings and credentials, all of which start with `PLAINWIRE_`. */
export function childEnvironment(): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('PLAINWIRE_')));
}

/**
 * Starts a program without a shell, on pipes of its own, as the leader of a new process group.
 * Such a group does not get the terminal's signals, so one that is still alive when we exit is killed.
 */
export function spawnTree(
  command: string,
  args: readonly string[],
  { cwd, env = childEnvironment() }: SpawnOptions = {},
): ChildProcessWithoutNullStreams {
  const child = spawn(command, args, { cwd, env, detached: !WINDOWS, windowsHide: true });
  const { pid } = child;
  if (pid !== undefined) {
    if (live.size === 0) process.on('exit', killLive);
    live.add(pid);
    child.once('close', () => {
      live.delete(pid);
      if (live.size === 0) process.off('exit', killLive);
    });
  }
  return child;
}

/** Signals a child of `spawnTree` and its descendants. Says whether any of them was there to signal. */
export function signalTree(pid: number | undefined, signal: 'SIGTERM' | 'SIGKILL'): boolean {
  if (pid === undefined) return false;
  if (WINDOWS) return spawnSync('taskkill', ['/pid', String(pid), '/t', '/f']).status === 0;
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

function killLive(): void {
  for (const pid of live) signalTree(pid, 'SIGKILL');
}
