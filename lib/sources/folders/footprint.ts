import { isUtf8 } from 'node:buffer';
import { type Dirent, lstatSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { sep } from 'node:path';

/** File times can be this coarse, so a second write within it may leave them as they were. */
const CLOCK_GRAIN_MS = 2000;

/** Keeps a byte order mark, so that the text is the file as saved. */
export const textOf = (bytes: Buffer): string | undefined => (isUtf8(bytes) ? bytes.toString() : undefined);

export function statOf(path: string, stat = statSync): Stats | undefined {
  try {
    return stat(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** What is kept of a look at a path. That of a freshly written file changes as it ages, which has it read once more. */
export interface Stamp extends Pick<Stats, 'ino' | 'size' | 'mtimeMs' | 'ctimeMs'> {
  isFile: boolean;
  isFolder: boolean;
  fresh: boolean;
}

const COMPARED = ['ino', 'size', 'mtimeMs', 'ctimeMs', 'fresh'] as const;

function stampOf(stats: Stats | undefined): Stamp | undefined {
  if (!stats) return undefined;
  const { ino, size, mtimeMs, ctimeMs } = stats;
  const fresh = Math.abs(Date.now() - ctimeMs) < CLOCK_GRAIN_MS;
  return { ino, size, mtimeMs, ctimeMs, fresh, isFile: stats.isFile(), isFolder: stats.isDirectory() };
}

export const byName = ({ name: a }: { name: string }, { name: b }: { name: string }): number =>
  a < b ? -1 : Number(a > b);

export function realFolder(path: string): string | undefined {
  return statOf(path)?.isDirectory() ? realpathSync.native(path) : undefined;
}

const asPrefix = (folder: string) => (folder.endsWith(sep) ? folder : folder + sep);

/** `join` for an entry of a folder, which has nothing to normalize. */
export const entryPath = (folder: string, name: string): string => asPrefix(folder) + name;

/** Both are real paths. */
export const isWithin = (path: string, folder: string): boolean => path.startsWith(asPrefix(folder));

/** Reads files and remembers what it looked at, found or not, so that it can tell when the result is out of date. */
export class Footprint {
  readonly #stamps = new Map<string, Stamp | undefined>();
  /** What was wrong without spoiling the result, as `path: cause`. */
  readonly warnings: string[] = [];

  get changed(): boolean {
    for (const [path, stamp] of this.#stamps) {
      const now = stampOf(statOf(path));
      if (COMPARED.some((part) => now?.[part] !== stamp?.[part])) return true;
    }
    return false;
  }

  /** A path is looked at once. `known` is a look that was taken a moment ago. */
  stat(path: string, known?: Stamp): Stamp | undefined {
    const stamp = this.#stamps.get(path) ?? known ?? stampOf(statOf(path));
    this.#stamps.set(path, stamp);
    return stamp;
  }

  /** A folder's entries in order of name; none where there is no folder. `known` is what was listed a moment ago. */
  list(folder: string, known?: Dirent[]): Dirent[] {
    if (!this.stat(folder)?.isFolder) return [];
    try {
      return known ?? readdirSync(folder, { withFileTypes: true }).sort(byName);
    } catch (error) {
      this.warnings.push(`${folder}: skipped: it cannot be read (${(error as NodeJS.ErrnoException).code})`);
      return [];
    }
  }

  skipLinkedFolder(path: string): void {
    this.warnings.push(`${path}: skipped: a linked folder is not entered; serve the folder that it leads to`);
  }

  /**
   * The real path of a regular file, which must lie in one of `folders`. `place` is `path` with the links among its
   * folders resolved, as they are in any path that a walk finds: resolving them for each file is slow.
   */
  locate(path: string, maxBytes: number, folders: string[], place = path): string {
    const own = statOf(path, lstatSync);
    const isLink = own?.isSymbolicLink();
    const stats = this.stat(path, isLink ? undefined : stampOf(own));
    if (!stats?.isFile) throw new Error(stats ? 'it is not a regular file' : 'it does not exist');
    const real = isLink ? realpathSync.native(path) : place;
    if (!folders.some((folder) => isWithin(real, folder)))
      throw new Error(`it leads outside ${folders.join(' and ')}; copy it there instead`);
    if (stats.size > maxBytes) throw new Error(`it has ${stats.size} bytes, over the limit of ${maxBytes}`);
    return real;
  }
}

export function readText(path: string): string {
  const text = readFileSync(path, { encoding: 'utf8' });
  // Bad bytes are read as U+FFFD, which a good file may hold too.
  if (text.includes('\0') || (text.includes('\uFFFD') && !isUtf8(readFileSync(path)))) {
    throw new Error('it is not UTF-8 text; save it as UTF-8');
  }
  return text;
}
