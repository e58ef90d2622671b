import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringifyExact } from '../../../jsonrpc/json.ts';
import type { Loaded } from './load.ts';

const FORMAT_VERSION = 1;
const MAX_FILES = 32;
const SUFFIX = '.openapi.json';

/** The copy saved under `key`. A missing or damaged one, or one in another format, is no copy. */
export async function readCopy(directory: string, key: string): Promise<Loaded | undefined> {
  try {
    const { version, document } = JSON.parse(await readFile(join(directory, key + SUFFIX), 'utf8'));
    return version === FORMAT_VERSION ? document : undefined;
  } catch {
    return undefined;
  }
}

async function dropOldest(directory: string): Promise<void> {
  const paths = (await readdir(directory)).filter((name) => name.endsWith(SUFFIX)).map((name) => join(directory, name));
  if (paths.length <= MAX_FILES) return;
  const files = await Promise.all(paths.map(async (path) => ({ path, time: (await stat(path)).mtimeMs })));
  for (const { path } of files.sort((a, b) => b.time - a.time).slice(MAX_FILES)) await rm(path, { force: true });
}

/** Saves atomically, for the owner's eyes only: the document may have needed credentials. */
export async function writeCopy(directory: string, key: string, document: Loaded): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const draft = join(directory, `${randomUUID()}.tmp`);
  try {
    await writeFile(draft, stringifyExact({ version: FORMAT_VERSION, document }), { mode: 0o600 });
    await rename(draft, join(directory, key + SUFFIX));
  } finally {
    await rm(draft, { force: true });
  }
  await dropOldest(directory);
}
