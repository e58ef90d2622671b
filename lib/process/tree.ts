// Child processes that can be ended together with everything they started.
import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from 'node:child_process';

export interface SpawnOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
}

const WINDOWS = process.platform === 'win32';
/** On Windows a child shares our console, and so its Ctrl-C. */
const FATAL_SIGNALS = WINDOWS ? [] : (['SIGHUP', 'SIGINT', 'SIGTERM'] as const);
const listeners = FATAL_SIGNALS.map((signal) => [signal, () => passOn(signal)] as const);
const live = new Set<number>();

/** Our environment less plainwire's own settings and credentials, all of which start with `PLAINWIRE_`. */
export function childEnvironment(): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('PLAINWIRE_')));
}

/**
 * Starts a program without a shell, on pipes of its own, as the leader of a new process group.
 * Such a group does not get the terminal's signals, so we end it when we exit or a signal ends us.
 */
export function spawnTree(
  command: string,
  args: readonly string[],
  { cwd, env = childEnvironment() }: SpawnOptions = {},
): ChildProcessWithoutNullStreams {
  const child = spawn(command, args, { cwd, env, detached: !WINDOWS, windowsHide: true });
  const { pid } = child;
  if (pid !== undefined) {
    live.add(pid);
    watchOurEnd();
    child.once('close', () => {
      live.delete(pid);
      watchOurEnd();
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

/** Listens for as long as there are children. */
function watchOurEnd(): void {
  process.off('exit', killLive);
  for (const [signal, listener] of listeners) process.off(signal, listener);
  if (live.size === 0) return;
  process.on('exit', killLive);
  // First and once, so that other listeners which also act only when they are alone do not count this one.
  for (const [signal, listener] of listeners) process.prependOnceListener(signal, listener);
}

/** A program that listens for the signal decides for itself. Any other dies of it as usual, with no `exit` event. */
function passOn(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 0) process.nextTick(watchOurEnd);
  else {
    for (const pid of live) signalTree(pid, 'SIGTERM');
    process.kill(process.pid, signal);
  }
}

function killLive(): void {
  for (const pid of live) signalTree(pid, 'SIGKILL');
}
