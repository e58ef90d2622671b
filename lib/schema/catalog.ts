import {
  draft07,
  draft2020,
  type Form,
  type JsonSchema,
  standardVocabulary,
  subschema,
  type Vocabulary,
  withoutValidation,
} from './keywords.ts';
import { resolveUri } from './uri.ts';
import { describe, isObject, type JsonObject, kindOf, memberOf } from './values.ts';

/** A fault in a schema itself, as opposed to a value that does not fit it. */
export class SchemaError extends Error {
  override name = 'SchemaError';
}

export interface SchemaOptions {
  /** Other schemas that `$ref` may name, by URI. Nothing is ever fetched. */
  documents?: Readonly<Record<string, JsonSchema>>;
  /** The dialect of a schema that has no `$schema`. The default is 2020-12. */
  dialect?: '2020-12' | 'draft-07';
}

/** A document, or a subschema with an `$id`: the base for the references inside it. */
export interface Resource {
  uri: string;
  root: unknown;
  vocabulary: Vocabulary;
  /** Its `$dynamicAnchor`s. */
  dynamic: [name: string, target: Target][];
}

export type Target = [schema: unknown, resource: Resource];

const MAX_DEPTH = 256;

export function refuse(path: string, cause: string): never {
  throw new SchemaError(`Invalid schema at ${path}: ${cause}`);
}

/** Checks the form of a schema in one walk, and notes what its references need: resources and anchors. */
export class Catalog {
  /** Every reference met, with its place. Resolving one can add more. */
  readonly references: [reference: string, from: Resource, path: string, holder: JsonObject][] = [];
  readonly root: Target;
  readonly #targets = new Map<unknown, Target>();
  readonly #documents: JsonObject;
  #path: (string | number)[] = [];

  constructor(schema: unknown, { documents = {}, dialect }: SchemaOptions = {}) {
    this.#documents = documents;
    this.root = this.#addDocument('', schema, dialect === 'draft-07' ? draft07 : draft2020);
  }

  /** The resource that a schema belongs to, given that of its parent. */
  resourceOf(schema: unknown, parent: Resource): Resource {
    return this.#targets.get(schema)?.[1] ?? parent;
  }

  resolve(reference: string, from: Resource): Target | undefined {
    const [uri, fragment] = resolveUri(reference, from.uri);
    const key = `${uri}#${fragment}`;
    let target = this.#targets.get(`${uri}#`);
    const document = memberOf(this.#documents, uri);
    if (!target && document !== undefined) target = this.#addDocument(uri, document, from.vocabulary);
    if (!target || !fragment) return target;
    let [schema, resource] = target;
    const known = this.#targets.get(key) ?? this.#targets.get(`${resource.uri}#${fragment}`);
    if (known || fragment[0] !== '/') return known;
    for (const token of decode(fragment).split('/').slice(1)) {
      schema = memberOf(Object(schema), token.replaceAll('~1', '/').replaceAll('~0', '~'));
      resource = this.resourceOf(schema, resource);
    }
    if (schema === undefined) return;
    // A pointer can lead where the walk has not been, such as into `components`.
    this.#path = [key];
    if (resource.root !== schema) this.#check(schema, [subschema], resource);
    target = [schema, this.resourceOf(schema, resource)];
    this.#targets.set(key, target);
    return target;
  }

  #addDocument(uri: string, root: unknown, vocabulary: Vocabulary): Target {
    this.#path = [`${uri}#`];
    const resource = { uri, root, vocabulary: this.#vocabularyOf(root, vocabulary), dynamic: [] };
    this.#check(root, [subschema], resource);
    const target: Target = [root, this.resourceOf(root, resource)];
    this.#targets.set(`${uri}#`, target);
    return target;
  }

  #vocabularyOf(schema: unknown, inherited: Vocabulary): Vocabulary {
    const uri = (schema as JsonObject | undefined)?.$schema;
    if (typeof uri !== 'string') return inherited;
    const listed = (memberOf(this.#documents, uri) as JsonObject | undefined)?.$vocabulary;
    if (listed) return /\/vocab\/validation\b/.test(Object.keys(listed).join()) ? draft2020 : withoutValidation();
    return standardVocabulary(uri) ?? this.#refuse(`unsupported dialect ${describe(uri)}; use 2020-12 or draft-07`);
  }

  #refuse(cause: string): never {
    refuse(this.#path.join('/'), cause);
  }

  #check(value: unknown, forms: Form[], resource: Resource): void {
    const kind = kindOf(value);
    const form = forms[0] && forms[0][0] & kind ? forms[0] : forms[1];
    if (!form || !(form[0] & kind) || (form[3] && !form[3](value as never))) {
      this.#refuse(`expected ${forms.map((option) => option[1]).join(' or ')}, got ${describe(value)}`);
    }
    const isSchema = form[0] === subschema[0];
    if (typeof value !== 'object' || !(isSchema || form[2])) return;
    const object = value as JsonObject;
    const path = this.#path;
    if (path.length > MAX_DEPTH) {
      refuse(`${path.slice(0, 8).join('/')}/…`, `nested over ${MAX_DEPTH} deep; use $ref for recursion`);
    }
    const owner = isSchema ? this.#identify(object, resource) : resource;
    for (const key of Object.keys(object)) {
      const expected = isSchema ? owner.vocabulary.get(key) : form[2];
      const member = object[key];
      if (!expected || (member === undefined && !Array.isArray(object))) continue;
      path.push(key);
      this.#check(member, expected, owner);
      if (isSchema && key[0] === '$') this.#note(key, member as string, object, owner);
      path.pop();
    }
  }

  /** Starts a new resource where a schema has an `$id`. Draft-07 ignores whatever stands beside a `$ref`. */
  #identify(root: JsonObject, parent: Resource): Resource {
    if (typeof root.$id !== 'string' || (parent.vocabulary === draft07 && root.$ref)) return parent;
    const [uri, anchor] = resolveUri(root.$id, parent.uri);
    const isAnchor = root.$id[0] === '#';
    const resource = isAnchor
      ? parent
      : { uri, root, vocabulary: this.#vocabularyOf(root, parent.vocabulary), dynamic: [] };
    this.#targets.set(root, [root, resource]).set(`${uri}#${anchor}`, [root, resource]);
    return resource;
  }

  #note(keyword: string, value: string, schema: JsonObject, resource: Resource): void {
    if (/ref$/i.test(keyword)) this.references.push([value, resource, this.#path.join('/'), schema]);
    if (/anchor$/i.test(keyword)) this.#targets.set(`${resource.uri}#${value}`, [schema, resource]);
    if (keyword === '$dynamicAnchor') resource.dynamic.push([value, [schema, resource]]);
  }
}

function decode(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}
