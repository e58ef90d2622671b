import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import manifest from '../../package.json' with { type: 'json' };

export const root = join(import.meta.dirname, '../..');

export const npm = (cwd, ...args) =>
  promisify(execFile)('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund', '--no-update-notifier'], { cwd });

/** A folder that lasts as long as this process. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'plainwire-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A new project that holds the docs' examples, and has installed the package as npm packs it. */
export async function packedProject() {
  const [source, project] = [scratchFolder(), scratchFolder()];
  // Without its scripts, since packing would build afresh.
  writeFileSync(join(source, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  cpSync(join(root, 'dist'), join(source, 'dist'), { recursive: true });
  cpSync(join(root, 'docs/examples'), project, { recursive: true });
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  await npm(project, 'install', '--install-links', source);
  return project;
}
