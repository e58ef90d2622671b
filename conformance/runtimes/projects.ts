// The examples of docs/runtimes.md, on the packed package. All of them serve whatever notes.js lies beside them.
import { cpSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { packedProject, root } from '../support/packed.ts';
import { serverModule } from '../transcripts/index.js';

const BUNDLED = { esm: ['runtime-fetch.js', 'worker.js', 'worker-page.js'], iife: ['quickjs-guest.js'] };

/** Folders with the same examples: they serve the notes, the server of the transcripts, and the smallest bundle. */
export async function createProjects() {
  const notes = await packedProject();
  cpSync(join(import.meta.dirname, 'noisy-server.js'), join(notes, 'noisy-server.js'));
  const corpus = join(notes, 'corpus');
  cpSync(join(root, 'docs/examples'), corpus, { recursive: true });
  cpSync(dirname(serverModule), corpus, { recursive: true });
  cpSync(serverModule, join(corpus, 'notes.js'));
  for (const absWorkingDir of [notes, corpus]) {
    for (const [format, entryPoints] of Object.entries(BUNDLED)) {
      buildSync({ absWorkingDir, entryPoints, format, bundle: true, outdir: 'bundled' });
    }
  }
  const small = join(notes, 'small');
  cpSync(join(notes, 'workerd.capnp'), join(small, 'workerd.capnp'));
  for (const outfile of ['small/runtime-fetch.js', 'small/bundled/runtime-fetch.js']) {
    buildSync({
      absWorkingDir: notes,
      entryPoints: ['runtime-small.js'],
      format: 'esm',
      bundle: true,
      minify: true,
      outfile,
    });
  }
  return { notes, corpus, small };
}
