import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

const docs = join(import.meta.dirname, '../../docs');

test('the example prints what the manual shows, with code generation forbidden', () => {
  const args = ['--disallow-code-generation-from-strings', join(docs, 'examples/validate.js')];
  const output = execFileSync(process.execPath, args, { encoding: 'utf8', env: {} });
  assert.equal(output, /```text\n(.*?)```/s.exec(readFileSync(join(docs, 'schemas.md'), 'utf8'))[1]);
});
