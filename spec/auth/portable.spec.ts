import assert from 'node:assert/strict';
import { join } from 'node:path';
import { it } from 'node:test';
import { build } from 'esbuild';

it('plainwire/auth reaches no module of Node, even lazily', async () => {
  const entryPoints = [join(import.meta.dirname, '../../lib/auth/index.ts')];
  const { metafile } = await build({ entryPoints, bundle: true, platform: 'node', metafile: true, write: false });
  assert.deepEqual(
    Object.values(metafile.outputs).flatMap(({ imports }) => imports),
    [],
  );
});
