// The runtimes that are programs: how each is installed, and how it is started on stdio and on HTTP.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { announcedUrl } from '../support/listening.ts';
import { nodeBinary } from '../support/node.ts';
import { npm, scratchFolder } from '../support/packed.ts';

/** No telemetry, no update check, and no cache outside the test's own folder. */
export const env = {
  DO_NOT_TRACK: '1',
  BUN_RUNTIME_TRANSPILER_CACHE_PATH: '0',
  DENO_NO_UPDATE_CHECK: '1',
  DENO_DIR: scratchFolder(),
  NO_COLOR: '1',
  PORT: '0',
};

// The makers' install scripts only copy a binary into place, so they are not run.
export const install = () => npm(import.meta.dirname, 'install', '--ignore-scripts', '--no-save');

/** A binary in whichever of a maker's packages npm chose for this platform. */
function binary(scope, path) {
  const folder = join(import.meta.dirname, 'node_modules', scope);
  return readdirSync(folder)
    .map((platform) => join(folder, platform, path))
    .find(existsSync);
}

const STRICT = '--disallow-code-generation-from-strings';

const node = (major) => ({
  locate: () => nodeBinary(major),
  stdio: [STRICT, 'runtime-stdio.js'],
  http: [STRICT, join(import.meta.dirname, 'serve-fetch.js'), 'runtime-fetch.js'],
});

export const PROGRAMS = {
  ...Object.fromEntries([20, 22, 24, 26].map((major) => [`Node ${major}`, node(major)])),
  Bun: { locate: () => binary('@oven', 'bin/bun'), stdio: ['runtime-stdio.js'], http: ['runtime-fetch.js'] },
  Deno: {
    locate: () => binary('@deno', 'deno'),
    stdio: ['run', 'runtime-stdio.js'],
    http: ['serve', '--host', '127.0.0.1', '--port', '0', 'runtime-fetch.js'],
  },
  workerd: {
    locate: () => binary('@cloudflare', 'bin/workerd'),
    http: ['serve', 'workerd.capnp', '--socket-addr', 'http=127.0.0.1:0', '--control-fd', '1'],
  },
};

/** Starts a program that listens until the test ends, and gives the address of its endpoint. */
export async function listen(t, command, args, cwd) {
  const child = spawn(command, args, { cwd, env });
  const closed = once(child, 'close');
  t.after(() => child.kill('SIGKILL') && closed);
  return new URL('/mcp', await announcedUrl(child));
}
