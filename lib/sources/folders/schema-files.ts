import { basename, dirname, join, relative, resolve } from 'node:path';
import { messageOf } from '../../jsonrpc/errors.ts';
import { isObject, type JsonObject, parseExact } from '../../jsonrpc/json.ts';
import { checkSchema } from '../../schema/index.ts';
import { entryPath, Footprint, readText, realFolder } from './footprint.ts';
import { MAX_FILE_BYTES } from './frontmatter.ts';
import { mapSubschemas, overlay } from './subschemas.ts';

/** Bounds on a schema once its references are written out, which can multiply its size. */
const MAX_SUBSCHEMAS = 10_000;
const MAX_NESTING = 64;

/** A reference is resolved against its file's place: in real kits `$id` is a label that leads elsewhere. */
const RESOLVED = new Set(['$schema', '$id', '$ref', '$defs', 'definitions', '$anchor', '$comment']);
const ANNOTATIONS = ['title', 'description', 'default', 'examples', 'deprecated'];
const KNOWN_DIALECT = /^https?:\/\/json-schema\.org\/draft(?:-0[67]|\/2019-09|\/2020-12)\/schema#?$/;

interface SchemaFile {
  path: string;
  root: unknown;
  /** Up to draft-07, keywords beside a `$ref` are ignored. */
  refStandsAlone: boolean;
  footprint: Footprint;
}

/** The schema files that atoms under one root may use: those in it, and in the nearest `_schemas/fragments` above. */
export class SchemaFiles {
  readonly #root: string;
  readonly #folders: string[];
  /** Many atoms share a few fragments. */
  readonly #files = new Map<string, SchemaFile>();
  readonly #realFolders = new Map<string, string>();

  constructor(root: string) {
    this.#root = root;
    this.#folders = [root];
    for (let folder = root, last = ''; folder !== last; last = folder, folder = dirname(folder)) {
      const fragments = realFolder(join(folder, '_schemas', 'fragments'));
      if (!fragments) continue;
      this.#folders.push(fragments);
      break;
    }
  }

  /** The schema at `path` as one checked 2020-12 schema. References are written out, except those that recur. */
  bundle(path: string, footprint: Footprint): JsonObject {
    const recurring = new Map<unknown, { name: string; file: SchemaFile }>();
    const open: unknown[] = [];
    let count = 0;

    const inline = (schema: unknown, file: SchemaFile): unknown => {
      if (!isObject(schema)) return schema;
      if (open.includes(schema)) {
        if (!recurring.has(schema)) recurring.set(schema, { name: `r${recurring.size}`, file });
        return { $ref: `#/$defs/${recurring.get(schema)?.name}` };
      }
      if (++count > MAX_SUBSCHEMAS || open.push(schema) > MAX_NESTING) {
        throw new Error(`written out, it has over ${MAX_SUBSCHEMAS} subschemas or ${MAX_NESTING} levels`);
      }
      const { $ref } = schema;
      const own = $ref !== undefined && file.refStandsAlone ? annotationsOf(schema) : schema;
      let copy = withPrefixItems(mapSubschemas(own, (child) => inline(child, file), RESOLVED));
      if ($ref !== undefined) {
        const target = inline(...this.#follow(String($ref), file, footprint));
        copy =
          Object.keys(copy).length === 0 && isObject(target)
            ? target
            : overlay(copy, { allOf: [target].concat(copy.allOf ?? []) });
      }
      open.pop();
      return copy;
    };

    const file = this.#open(path, footprint);
    const bundled = inline(file.root, file);
    let schema = isObject(bundled) ? bundled : { allOf: [bundled] };
    const $defs: JsonObject = {};
    for (const [target, { name, file }] of recurring) $defs[name] = inline(target, file);
    if (recurring.size > 0) schema = { ...schema, $defs };
    checkSchema(schema);
    return schema;
  }

  #follow(reference: string, from: SchemaFile, footprint: Footprint): [schema: unknown, file: SchemaFile] {
    if (/^[a-z][\w+.-]*:/i.test(reference)) {
      throw new Error(
        `$ref ${reference} is not a relative path; save that schema in ${this.#root} and refer to the file`,
      );
    }
    const [path = '', fragment = ''] = reference.split('#').map(decodeURIComponent);
    const file = path === '' ? from : this.#open(resolve(dirname(from.path), path), footprint);
    const target = /^[^/]/.test(fragment) ? findAnchor(file.root, fragment) : followPointer(file.root, fragment);
    if (target === undefined) throw new Error(`$ref ${reference} in ${relative(this.#root, from.path)} leads nowhere`);
    return [target, file];
  }

  #open(path: string, footprint: Footprint): SchemaFile {
    const file = this.#files.get(path) ?? this.#read(path, footprint);
    footprint.include(file.footprint);
    return file;
  }

  #placeOf(path: string): string {
    const folder = dirname(path);
    const real = this.#realFolders.get(folder) ?? realFolder(folder) ?? '';
    this.#realFolders.set(folder, real);
    return entryPath(real, basename(path));
  }

  #read(path: string, user: Footprint): SchemaFile {
    const footprint = new Footprint();
    try {
      const real = footprint.locate(path, MAX_FILE_BYTES, this.#folders, this.#placeOf(path));
      const root = parseExact(readText(real).replace(/^\uFEFF/, ''));
      const dialect = isObject(root) ? root.$schema : undefined;
      if (dialect !== undefined && !KNOWN_DIALECT.test(String(dialect))) {
        throw new Error(`its $schema ${dialect} is not supported; use draft-07 or 2020-12`);
      }
      const file = { path, root, refStandsAlone: String(dialect).includes('draft-0'), footprint };
      this.#files.set(path, file);
      return file;
    } catch (error) {
      user.include(footprint);
      throw new Error(`${relative(this.#root, path)}: ${messageOf(error)}`);
    }
  }
}

const annotationsOf = (schema: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(schema).filter(([keyword]) => ANNOTATIONS.includes(keyword)));

/** A tuple of the older drafts, as 2020-12 spells it. */
function withPrefixItems(schema: JsonObject): JsonObject {
  if (!Array.isArray(schema.items)) return schema;
  const { items, additionalItems = true, ...rest } = schema;
  return { ...rest, prefixItems: items, items: additionalItems };
}

function followPointer(root: unknown, pointer: string): unknown {
  if (pointer === '') return root;
  const steps = pointer.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  return steps.slice(1).reduce((value, step) => Object.getOwnPropertyDescriptor(Object(value), step)?.value, root);
}

function findAnchor(value: unknown, name: string): unknown {
  if (typeof value !== 'object' || value === null) return undefined;
  if (isObject(value) && (value.$anchor === name || value.$id === `#${name}`)) return value;
  return Object.values(value).reduce((found, member) => found ?? findAnchor(member, name), undefined);
}
