import { createHash } from 'node:crypto';
import { type Dirent, readFileSync, realpathSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { messageOf } from '../../jsonrpc/errors.ts';
import type { JsonObject } from '../../jsonrpc/json.ts';
import type { ResourceContents } from '../../server/index.ts';
import { entryPath, Footprint, isWithin, realFolder, type Stamp, textOf } from './footprint.ts';
import { readMarkdown, requiredField } from './frontmatter.ts';

export const SKILL_FILE = 'SKILL.md';
/** The Skills extension's limits on one skill. */
const MAX_FILES = 512;
const MAX_BYTES = 16 * 1024 * 1024;

const NAME = /^[a-z0-9][a-z0-9._-]{0,63}$/;
/** The stricter rule of the Agent Skills specification, which the extension holds to. */
const STANDARD_NAME = /^[a-z0-9]+(?:-[a-z0-9]+)*$/;
const MAX_STANDARD_DESCRIPTION = 1024;

/** What tools leave in a folder, and files of secrets: never part of a skill. */
const PRIVATE = /^(?:\.git|node_modules|\.venv|__pycache__|\.DS_Store|\.env(?!\.example$)(?:\..*)?)$/i;

const MEDIA_TYPES = new Map(
  Object.entries({
    'text/markdown': '.md',
    'text/html': '.html .htm',
    'text/css': '.css',
    'text/csv': '.csv',
    'text/javascript': '.js .mjs .cjs',
    'text/x-python': '.py',
    'text/x-shellscript': '.sh',
    'text/plain': '.txt',
    'application/json': '.json',
    'application/yaml': '.yaml .yml',
    'application/xml': '.xml',
    'application/pdf': '.pdf',
    'image/svg+xml': '.svg',
    'image/png': '.png',
    'image/jpeg': '.jpg .jpeg',
    'image/gif': '.gif',
    'image/webp': '.webp',
  }).flatMap(([type, extensions]) => extensions.split(' ').map((extension) => [extension, type])),
);

export const mediaTypeOf = (path: string): string | undefined => MEDIA_TYPES.get(extname(path).toLowerCase());

/** A SKILL.md, and the entries and stamp of its folder if the search has listed them. */
type Found = [path: string, entries?: Dirent[], stamp?: Stamp];

/** Each SKILL.md, at any depth. Outside a skill, a link to a skill's folder is followed. */
export function findSkills(folder: string, footprint: Footprint, inSkill = false, found: Found[] = []): Found[] {
  const entries = footprint.list(folder);
  const isSkill = entries.some(({ name }) => name === SKILL_FILE);
  if (isSkill) found.push([entryPath(folder, SKILL_FILE), entries, footprint.stat(folder)]);
  for (const entry of entries) {
    if (entry.name === '_archive' || PRIVATE.test(entry.name) || entry.name === SKILL_FILE) continue;
    const path = entryPath(folder, entry.name);
    if (entry.isDirectory()) findSkills(path, footprint, inSkill || isSkill, found);
    else if (inSkill || isSkill) continue;
    else if (entry.name.toLowerCase() === 'skill.md')
      footprint.warnings.push(`${path}: skipped: name it ${SKILL_FILE}`);
    else if (entry.isSymbolicLink() && footprint.stat(path)?.isFolder) {
      if (footprint.stat(join(path, SKILL_FILE))) found.push([join(realFolder(path) ?? path, SKILL_FILE)]);
      else footprint.skipLinkedFolder(path);
    }
  }
  return found;
}

interface Digest {
  uri: string;
  digest: string;
  size: number;
}

/** A skill's folder as it was last read. Paths are relative to it, with `/` between their parts. */
export class Skill {
  readonly name: string;
  readonly definition: { name: string; description: string; mimeType: string };
  /** The names in each of its folders; the top one is ''. */
  readonly folders = new Map<string, string[]>();
  /** Each file, with a number that changes when it does. */
  readonly files = new Map<string, number>();
  /** Why the Skills extension cannot offer it, if so. It can still be read. */
  readonly nonStandard: string | undefined;
  readonly #folder: string;
  readonly #frontmatter: JsonObject;
  #bytes = 0;
  #digests: Digest[] | undefined;

  constructor([path, entries, stamp]: Found, footprint: Footprint) {
    const folder = dirname(path);
    const { fields, body } = readMarkdown(path, folder, footprint, true);
    const name = requiredField(fields, 'name');
    const description = requiredField(fields, 'description');
    if (!NAME.test(name)) throw new Error(`"name" must be up to 64 lower-case letters, digits and hyphens: ${name}`);
    if (!/\S/.test(body)) throw new Error('it has no instructions below the frontmatter');
    this.name = name;
    this.definition = { name, description, mimeType: 'text/markdown' };
    this.#folder = folder;
    this.#frontmatter = fields as JsonObject;
    footprint.stat(folder, stamp);
    this.#gather('', folder, footprint, entries);
    this.nonStandard = this.#breach();
    if (this.nonStandard)
      footprint.warnings.push(`${path}: readable, but left out of skills/list: ${this.nonStandard}`);
  }

  #breach(): string | undefined {
    const { name, description } = this.#frontmatter;
    if (name !== this.name || typeof description !== 'string')
      return '"name" and "description" must be text; quote them';
    if (!STANDARD_NAME.test(this.name)) return '"name" may have only lower-case letters, digits and single hyphens';
    if ([...description].length > MAX_STANDARD_DESCRIPTION) {
      return `"description" is over ${MAX_STANDARD_DESCRIPTION} characters`;
    }
    const tooLarge = this.files.size > MAX_FILES || this.#bytes > MAX_BYTES;
    return tooLarge ? `it has over ${MAX_FILES} files or ${MAX_BYTES} bytes` : undefined;
  }

  #gather(folder: string, place: string, footprint: Footprint, entries?: Dirent[]): void {
    const names: string[] = [];
    this.folders.set(folder, names);
    for (const entry of footprint.list(place, entries)) {
      if (PRIVATE.test(entry.name)) continue;
      const path = folder === '' ? entry.name : `${folder}/${entry.name}`;
      const onDisk = entryPath(place, entry.name);
      if (entry.isDirectory()) this.#gather(path, onDisk, footprint);
      else {
        const stats = footprint.stat(onDisk);
        if (!stats?.isFile || (entry.isSymbolicLink() && !this.#holds(onDisk))) {
          footprint.warnings.push(`${onDisk}: skipped: it is neither a file nor a link to a file of this skill`);
          continue;
        }
        this.#bytes += stats.size;
        this.files.set(path, stats.ctimeMs + stats.size);
      }
      names.push(entry.name);
    }
  }

  #holds(link: string): boolean {
    const real = realpathSync.native(link);
    const parts = real.slice(this.#folder.length).split(/[/\\]/);
    return isWithin(real, this.#folder) && !parts.some((part) => PRIVATE.test(part));
  }

  uriOf(path: string): string {
    return [`skill://${this.name}`, ...(path ? path.split('/').map(encodeURIComponent) : [])].join('/');
  }

  #read(path: string): Buffer {
    try {
      const real = realpathSync.native(join(this.#folder, path));
      return readFileSync(new Footprint().locate(real, MAX_BYTES, [this.#folder]));
    } catch (error) {
      throw new Error(
        `${this.uriOf(path)} cannot be read: ${(error as NodeJS.ErrnoException).code ?? messageOf(error)}`,
      );
    }
  }

  /** A file exactly as saved: as text if it is UTF-8, or else in base64. */
  contents(path: string, uri = this.uriOf(path)): ResourceContents {
    const bytes = this.#read(path);
    const text = bytes.includes(0) ? undefined : textOf(bytes);
    const mimeType = mediaTypeOf(path) ?? (text === undefined ? 'application/octet-stream' : 'text/plain');
    return text === undefined ? { uri, mimeType, blob: bytes.toString('base64') } : { uri, mimeType, text };
  }

  /** Its entry in `skills/list`. */
  get entry(): JsonObject {
    this.#digests ??= [...this.files.keys()].map((path) => {
      const bytes = this.#read(path);
      const digest = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
      return { uri: this.uriOf(path), digest, size: bytes.length };
    });
    return { uri: this.uriOf(SKILL_FILE), frontmatter: this.#frontmatter, resources: this.#digests };
  }
}
