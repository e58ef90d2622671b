import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

// Node 20's test runner takes no glob, so the files are listed here.
function specsBelow(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : specsBelow(path);
    return entry.name.endsWith('.spec.ts') ? [path] : [];
  });
}

/** Runs the spec files below `folder` whose path holds one of the command line's words, or all of them. */
export function runSpecs(folder) {
  const wanted = process.argv.slice(2);
  const files = specsBelow(folder).filter(
    (file) => wanted.length === 0 || wanted.some((word) => file.slice(folder.length).includes(word)),
  );
  if (files.length === 0) throw new Error(`No spec file matches ${wanted.join(', ')}`);
  const options = ['--import', 'tsx', '--test', '--test-reporter=spec', '--test-concurrency=2'];
  process.exit(spawnSync(process.execPath, [...options, ...files], { stdio: 'inherit' }).status ?? 1);
}
