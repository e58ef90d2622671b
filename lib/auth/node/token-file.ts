import { mkdir, open, readFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Grant, TokenStore } from '../client/grant.ts';
import { AuthError } from '../error.ts';
import { parseFields } from '../network.ts';
import { withLock } from './lock.ts';
import { defaultTokenPath } from './token-path.ts';

const VERSION = 1;

type Grants = Record<string, Grant | undefined>;

/** Keeps grants in a file that only its owner can read, and that several processes can share. */
export function tokenFile(path: string = defaultTokenPath()): TokenStore {
  const explain = (error: NodeJS.ErrnoException): never => {
    if (!error.syscall) throw error;
    throw new AuthError(`Cannot use the token file ${path} (${error.code}). Name another in PLAINWIRE_TOKEN_FILE.`);
  };
  return {
    get: async (server) => (await readGrants(path).catch(explain))[server],
    update: (server, change) => updateGrant(path, server, change).catch(explain),
  };
}

async function updateGrant(given: string, ...[server, change]: Parameters<TokenStore['update']>) {
  await mkdir(dirname(given), { recursive: true, mode: 0o700 });
  // To replace a link would leave its target with a refresh token that has been spent.
  const path = await realpath(given).catch(() => given);
  return withLock(`${path}.lock`, async () => {
    const grants = await readGrants(path);
    const grant = await change(grants[server]);
    if (grant !== grants[server]) await writeGrants(path, { ...grants, [server]: grant });
    return grant;
  });
}

async function readGrants(path: string): Promise<Grants> {
  const stats = await stat(path).catch((error) => (error.code === 'ENOENT' ? undefined : Promise.reject(error)));
  if (!stats) return {};
  // A device reads as empty, and a write would put a file in its place.
  if (!stats.isFile()) throw new AuthError(`${path} is not a regular file. Name one in PLAINWIRE_TOKEN_FILE.`);
  const text = new TextDecoder().decode(await readFile(path));
  if (text.trim() === '') return {};
  if (process.platform !== 'win32' && stats.mode & 0o077) {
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
