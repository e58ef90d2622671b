import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { signalTree } from './tree.ts';

type Process = [pid: number, parent: number, group: number, session?: number];

/** Kills a child of `spawnTree` and all that it started, even under `timeout` or `setsid`, which leave its group. */
export function killTree(root: number): void {
  // The table comes first, because an orphan no longer shows whose child it was.
  const table = process.platform === 'win32' ? [] : processTable();
  const family = new Set([root]);
  for (const member of family) {
    for (const [pid, ...relatives] of table) if (relatives.includes(member)) family.add(pid);
  }
  // A signal to a group also reaches what it has forked since.
  signalTree(root, 'SIGKILL');
  for (const [pid, , group] of table) if (family.has(pid) && group > 1) signalTree(group, 'SIGKILL');
}

function processTable(): Process[] {
  // Small Linux images have no `ps`.
  if (process.platform === 'linux') return readdirSync('/proc').flatMap(fromProc);
  const { stdout } = spawnSync('/bin/ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'pgid='], { encoding: 'utf8' });
  return Array.from((stdout ?? '').matchAll(/(\d+) +(\d+) +(\d+)/g), (row) => row.slice(1).map(Number) as Process);
}

function fromProc(name: string): Process[] {
  if (!/^\d+$/.test(name)) return [];
  try {
    const stat = readFileSync(`/proc/${name}/stat`, 'utf8');
    const [, parent, group, session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return [[name, parent, group, session].map(Number) as Process];
  } catch {
    return [];
  }
}
