import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { it } from 'node:test';
import { folderWith } from '../../spec/cli/client/support.ts';

const root = join(import.meta.dirname, '../..');

it('each command on transcripts prints what the manual shows', (t) => {
  const cwd = folderWith(t, { plainwire: `#!/bin/sh\nexec node '${root}/dist/plainwire.js' "$@"\n` });
  chmodSync(join(cwd, 'plainwire'), 0o755);
  for (const name of ['notes.js', 'notes.jsonl']) symlinkSync(join(root, 'docs/examples', name), join(cwd, name));
  const env = { PATH: [cwd, dirname(process.execPath), process.env.PATH].join(':') };
  const blocks = readFileSync(join(root, 'docs/transcripts.md'), 'utf8').matchAll(/^```console\n(.*?)^```$/gms);
  const steps = [...blocks].flatMap(([, block]) => block.split(/^\$ /m).slice(1));
  assert.ok(steps.length > 0);
  for (const step of steps) {
    const [line] = step.split('\n');
    assert.equal(`${line}\n${spawnSync('/bin/sh', ['-c', `exec 2>&1; ${line}`], { cwd, env }).stdout}`, step);
  }
});

it("the manual's test file passes", () => {
  const args = ['--test-reporter=tap', join(root, 'docs/examples/notes.test.js')];
  assert.match(execFileSync(process.execPath, args, { env: {}, encoding: 'utf8' }), /# pass 2\n# fail 0/);
});
