import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { transformSync } from 'esbuild';
import { root, scratchFolder } from '../support/packed.ts';
import { readingOrder, rebuildScript } from './page.ts';

const file = join(root, 'dist/plainwire-stdio.mjs');
const text = readFileSync(file, 'utf8');
const parts = text.match(/(?<=^\/\/ )\S+\.[cm]?[jt]s$/gm);
const stepOf = (source) => readingOrder.findIndex((sources) => sources.some((path) => source.startsWith(path))) + 1;

test('the reading order covers every part of the file, and names nothing else', () => {
  assert.deepEqual(
    parts.filter((part) => stepOf(part) === 0),
    [],
  );
  for (const path of readingOrder.flat()) {
    assert.ok(
      parts.some((source) => source.startsWith(path)),
      path,
    );
  }
});

test('only the first three steps use Node', () => {
  const usesNode = (source) =>
    /^import (?!type).*'node:|\b(process|Buffer|console)\.\w/m.test(readFileSync(join(root, source), 'utf8'));
  assert.deepEqual([...new Set(parts.filter(usesNode).map(stepOf))].sort(), [1, 2, 3]);
});

test('it has one import(), and no other way to run code or reach the network', () => {
  const { code } = transformSync(text, { minifyWhitespace: true });
  assert.equal(code.match(/\bimport\(/g).length, 1);
  const ways =
    /\b(eval|Function|fetch|WebSocket|EventSource|Worker)\(|WebAssembly|getBuiltinModule|process\.(binding|dlopen)/g;
  assert.equal(code.match(ways), null);
});

test("the page's commands rebuild it with the same hash", async () => {
  const clone = scratchFolder();
  for (const path of [
    'bin',
    'lib',
    'build.ts',
    'build-declarations.ts',
    'package.json',
    'package-lock.json',
    'tsconfig.json',
  ]) {
    cpSync(join(root, path), join(clone, path), { recursive: true });
  }
  const quiet = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_update_notifier: 'false' };
  const options = { cwd: clone, env: { ...process.env, ...quiet, COPY: file } };
  const { stdout } = await promisify(execFile)('sh', ['-ec', rebuildScript], options);
  const hashes = stdout.match(/^[0-9a-f]{64}/gm);
  assert.deepEqual(hashes, [hashes[0], hashes[0]]);
});
