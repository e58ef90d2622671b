import { type FileHandle, mkdir, open, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Grant, TokenStore } from '../client/grant.ts';
import { AuthError } from '../error.ts';
import { parseFields } from '../network.ts';
import { defaultTokenPath } from './token-path.ts';

const VERSION = 1;
/** Twice the time-out of the one request that is made under the lock. */
const ABANDONED_LOCK_MS = 30_000;
const LOCK_POLL_MS = 20;

type Grants = Record<string, Grant | undefined>;

/** Keeps grants in a file that only its owner can read, and that several processes can share. */
export function tokenFile(path: string = defaultTokenPath()): TokenStore {
  return {
    get: async (server) => (await readGrants(path))[server],
    async update(server, change) {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      const unlock = await lock(`${path}.lock`);
      try {
        const grants = await readGrants(path);
        const grant = await change(grants[server]);
        if (grant !== grants[server]) await writeGrants(path, { ...grants, [server]: grant });
        return grant;
      } finally {
        await unlock();
      }
    },
  };
}

/** Opens a file for its owner alone, or gives nothing if that fails in the one way expected. */
function tryOpen(path: string, flags: string, expected: string): Promise<FileHandle | undefined> {
  return open(path, flags, 0o600).catch((error) => (error.code === expected ? undefined : Promise.reject(error)));
}

async function readGrants(path: string): Promise<Grants> {
  const file = await tryOpen(path, 'r', 'ENOENT');
  if (!file) return {};
  const [{ mode }, bytes] = await Promise.all([file.stat(), file.readFile()]).finally(() => file.close());
  const text = new TextDecoder().decode(bytes);
  if (text.trim() === '') return {};
  if (process.platform !== 'win32' && mode & 0o077) {
    throw new AuthError(
      `Other users can open the token file ${path}. Give it mode 600, or delete it and log in again.`,
    );
  }
  const { version, grants } = parseFields(text) ?? {};
  if (typeof version === 'number' && version > VERSION) {
    throw new AuthError(`The token file ${path} has format ${version}, from a newer plainwire. Upgrade to use it.`);
  }
  if (version !== VERSION || typeof grants !== 'object' || !grants || !Object.values(grants).every(isGrant)) {
    throw new AuthError(`${path} is not a token file, or is damaged. Move it away and log in again.`);
  }
  return grants as Grants;
}

function isGrant(grant: Partial<Grant> | null): boolean {
  const texts = [grant?.issuer, grant?.resource, grant?.accessToken, grant?.tokenEndpoint, grant?.client?.id];
  return texts.every((text) => typeof text === 'string') && Array.isArray(grant?.scopes);
}

/** A reader, or a crash, sees the old file or the new one and never a part of either. */
async function writeGrants(path: string, grants: Grants): Promise<void> {
  const draft = `${path}.${crypto.randomUUID()}`;
  const file = await open(draft, 'wx', 0o600);
  try {
    await file.writeFile(`${JSON.stringify({ version: VERSION, grants }, null, 2)}\n`);
    await file.sync();
    await file.close();
    await rename(draft, path);
  } catch (error) {
    await file.close();
    await rm(draft, { force: true });
    throw error;
  }
}

async function lock(path: string): Promise<() => Promise<void>> {
  const unlock = () => rm(path, { force: true });
  for (;;) {
    const file = await tryOpen(path, 'wx', 'EEXIST');
    if (file) return file.close().then(() => unlock);
    const held = await stat(path).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > ABANDONED_LOCK_MS) await unlock();
    else await sleep(LOCK_POLL_MS);
  }
}
