import { type Dirent, readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { sep } from 'node:path';

/** File times can be this coarse, so a second write within it may leave them as they were. */
const CLOCK_GRAIN_MS = 2000;

/** Keeps a byte order mark, so that the text is the file as saved. */
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function textOf(bytes: Uint8Array): string | undefined {
  try {
    return utf8.decode(bytes);
  } catch {
    return undefined;
  }
}

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The stamp of a freshly written file changes once more as it ages, which has it read once more. */
function stampOf(stats: Stats | undefined): string {
  if (!stats) return '';
  const fresh = Math.abs(Date.now() - stats.ctimeMs) < CLOCK_GRAIN_MS;
  return `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs} ${fresh}`;
}

export const byName = ({ name: a }: { name: string }, { name: b }: { name: string }): number =>
  a < b ? -1 : Number(a > b);

export function realFolder(path: string): string | undefined {
  return statOf(path)?.isDirectory() ? realpathSync.native(path) : undefined;
}

/** The real path of `path`, if that lies in one of `folders`, which are real paths themselves. */
export function within(path: string, ...folders: string[]): string | undefined {
  const real = realpathSync.native(path);
  return folders.some((folder) => real.startsWith(folder.endsWith(sep) ? folder : folder + sep)) ? real : undefined;
}

/** Reads files and remembers what it looked at, found or not, so that it can tell when the result is out of date. */
export class Footprint {
  readonly #stamps = new Map<string, string>();
  /** What was wrong without spoiling the result, as `path: cause`. */
  readonly warnings: string[] = [];

  get changed(): boolean {
    for (const [path, stamp] of this.#stamps) if (stampOf(statOf(path)) !== stamp) return true;
    return false;
  }

  include(other: Footprint): void {
    for (const [path, stamp] of other.#stamps) this.#stamps.set(path, stamp);
  }

  stat(path: string): Stats | undefined {
    const stats = statOf(path);
    this.#stamps.set(path, stampOf(stats));
    return stats;
  }

  /** A folder's entries in order of name; none where there is no folder. */
  list(folder: string): Dirent[] {
    if (!this.stat(folder)?.isDirectory()) return [];
    try {
      return readdirSync(folder, { withFileTypes: true }).sort(byName);
    } catch (error) {
      this.warnings.push(`${folder}: skipped: it cannot be read (${(error as NodeJS.ErrnoException).code})`);
      return [];
    }
  }

  skipLinkedFolder(path: string): void {
    this.warnings.push(`${path}: skipped: a linked folder is not entered; serve the folder that it leads to`);
  }

  /** The bytes of a regular file whose real path lies in one of `folders`. */
  bytes(path: string, maxBytes: number, ...folders: string[]): Buffer {
    const stats = this.stat(path);
    if (!stats?.isFile()) throw new Error(stats ? 'it is not a regular file' : 'it does not exist');
    const real = within(path, ...folders);
    if (!real) throw new Error(`it leads outside ${folders.join(' and ')}; copy it there instead`);
    if (stats.size > maxBytes) throw new Error(`it has ${stats.size} bytes, over the limit of ${maxBytes}`);
    return readFileSync(real);
  }

  text(path: string, maxBytes: number, ...folders: string[]): string {
    const text = textOf(this.bytes(path, maxBytes, ...folders));
    if (text === undefined || text.includes('\0')) throw new Error('it is not UTF-8 text; save it as UTF-8');
    return text;
  }
}
