import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { it } from 'node:test';
import { folderWith } from '../../spec/cli/client/support.ts';

const root = join(import.meta.dirname, '../..');
const blocks = (page, language) =>
  [...readFileSync(join(root, 'docs', page), 'utf8').matchAll(/^```(\w+)\n(.*?)^```$/gms)]
    .filter((block) => block[1] === language)
    .map((block) => block[2]);

/** All that a line prints in docs/examples, with the built command on the PATH. */
function shell(t, line) {
  const bin = folderWith(t, { plainwire: `#!/bin/sh\nexec node '${root}/dist/plainwire.js' "$@"\n` });
  chmodSync(join(bin, 'plainwire'), 0o755);
  const env = { PATH: [bin, dirname(process.execPath)].join(':') };
  return spawnSync('/bin/sh', ['-c', `${line} 2>&1`], { cwd: join(root, 'docs/examples'), env, encoding: 'utf8' })
    .stdout;
}

it("the client's example prints what the manual shows", (t) => {
  assert.deepEqual([shell(t, 'node client.js')], blocks('client.md', 'text'));
});

it('each command prints what the manual shows', (t) => {
  const steps = blocks('commands.md', 'console').flatMap((block) => block.split(/^\$ /m).slice(1));
  assert.ok(steps.length > 0);
  for (const step of steps) {
    const [line] = step.split('\n');
    assert.equal(`${line}\n${shell(t, line)}`, step);
  }
});
