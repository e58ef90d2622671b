import { existsSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
const entryPoints = Object.values<{ types?: string; default: string }>(exports)
  .filter((entry) => entry.types)
  .map((entry) => ({
    in: String(entry.types).replace('./dist/types/', 'lib/').replace('.d.ts', '.ts'),
    out: entry.default.replace('./dist/', '').replace('.js', ''),
  }))
  .concat({ in: 'bin/plainwire.ts', out: 'plainwire' })
  .filter((entry) => existsSync(entry.in));

rmSync('dist', { recursive: true, force: true });
await build({ entryPoints, outdir: 'dist', bundle: true, splitting: true, format: 'esm', platform: 'node' });
