import { execFileSync } from 'node:child_process';
import { tmpdir } from 'node:os';

/** The path of a Node binary of that major version, installed from npm on first use. */
export function nodeBinary(major) {
  if (Number.parseInt(process.versions.node, 10) === major) return process.execPath;
  const command = ['--yes', `--package=node@${major}`, 'node', '--print', 'process.execPath'];
  return execFileSync('npx', command, { cwd: tmpdir(), encoding: 'utf8' }).trim();
}
