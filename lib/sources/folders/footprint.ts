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

/** The stamp of a freshly written file changes once more as it ages, which has it read once more. */
function stampOf(stats: Stats | undefined): number[] {
  if (!stats) return [-1];
  const fresh = Math.abs(Date.now() - stats.ctimeMs) < CLOCK_GRAIN_MS;
  return [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs, Number(fresh)];
}

export const byName = ({ name: a }: { name: string }, { name: b }: { name: string }): number =>
  a < b ? -1 : Number(a > b);

export function realFolder(path: string): string | undefined {
  return statOf(path)?.isDirectory() ? realpathSync.native(path) : undefined;
}

const asPrefix = (folder: string) => (folder.endsWith(sep) ? folder : folder + sep);

/** `join` for an entry of a folder, which has nothing to normalize. */
export const entryPath = (folder: string, name: string): string => asPrefix(folder) + name;

/** All are real paths. */
export const isWithin = (path: string, ...folders: string[]): boolean =>
  folders.some((folder) => path.startsWith(asPrefix(folder)));

/** Reads files and remembers what it looked at, found or not, so that it can tell when the result is out of date. */
export class Footprint {
  readonly #stamps = new Map<string, number[]>();
  /** What was wrong without spoiling the result, as `path: cause`. */
  readonly warnings: string[] = [];

  get changed(): boolean {
    for (const [path, stamp] of this.#stamps) {
      if (stampOf(statOf(path)).some((part, at) => part !== stamp[at])) return true;
    }
    return false;
  }

  include(other: Footprint): void {
    for (const [path, stamp] of other.#stamps) this.#stamps.set(path, stamp);
  }

  stat(path: string, stats = statOf(path)): Stats | undefined {
    this.#stamps.set(path, stampOf(stats));
    return stats;
  }

  /** A folder's entries in order of name; none where there is no folder. `known` is what was listed a moment ago. */
  list(folder: string, known?: Dirent[]): Dirent[] {
    if (!this.stat(folder)?.isDirectory()) return [];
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
    const stats = this.stat(path, isLink ? undefined : own);
    if (!stats?.isFile()) throw new Error(stats ? 'it is not a regular file' : 'it does not exist');
    const real = isLink ? realpathSync.native(path) : place;
    if (!isWithin(real, ...folders))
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
