import { isObject, type JsonObject } from '../jsonrpc/json.ts';

/** A schema inside a tool's, with the way to it as people write it: `filter.tags[]`. */
export interface Part {
  schema: JsonObject;
  path: string;
  /** Its name, if it is a property. */
  name?: string;
}

const walked = new WeakMap<object, Part[]>();

/** The schema itself and those in it that describe an argument. References are not followed. */
export function partsOf(root: unknown): Part[] {
  if (!isObject(root)) return [];
  const parts = walked.get(root) ?? [];
  const visit = (schema: unknown, path: string, name?: string): void => {
    if (!isObject(schema)) return;
    parts.push({ schema, path, name });
    for (const keyword of ['properties', '$defs', 'definitions']) {
      const members = schema[keyword];
      if (!isObject(members)) continue;
      for (const key in members)
        visit(members[key], path ? `${path}.${key}` : key, keyword === 'properties' ? key : undefined);
    }
    for (const keyword of ['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf']) {
      const suffix = keyword.endsWith('Of') ? '' : keyword.endsWith('Properties') ? '.*' : '[]';
      if (schema[keyword]) for (const inner of [schema[keyword]].flat()) visit(inner, path + suffix);
    }
  };
  if (parts.length === 0) visit(root, '');
  walked.set(root, parts);
  return parts;
}
