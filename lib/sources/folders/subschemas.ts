import { isObject, type JsonObject } from '../../jsonrpc/json.ts';

/** Keywords whose value is a schema or a list of schemas. */
const HOLDS_SCHEMAS = new Set([
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
  ...['items', 'prefixItems', 'additionalItems', 'contains', 'unevaluatedItems'],
  ...['additionalProperties', 'propertyNames', 'unevaluatedProperties'],
]);
/** Keywords whose value maps names to schemas. */
const NAMES_SCHEMAS = new Set(['properties', 'patternProperties', 'dependentSchemas', 'dependencies']);

/** Most of a schema needs no change, and copies are much of the cost of a start: where none is needed, none is made. */
export function mapMembers(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  let copy: JsonObject | undefined;
  for (const key in object) {
    const value = change(object[key], key);
    if (!copy && value !== object[key]) {
      copy = {};
      for (const earlier in object) {
        if (earlier === key) break;
        setMember(copy, earlier, object[earlier]);
      }
    }
    if (copy && value !== undefined) setMember(copy, key, value);
  }
  return copy ?? object;
}

/** `{ ...base, ...changes }`. V8 gives each result of such a spread a shape of its own, which slows all that reads it. */
export function overlay(base: JsonObject, changes: JsonObject): JsonObject {
  const both: JsonObject = {};
  for (const key in base) setMember(both, key, base[key]);
  for (const key in changes) setMember(both, key, changes[key]);
  return both;
}

function setMember(object: JsonObject, key: string, value: unknown): void {
  if (key === '__proto__') Object.defineProperty(object, key, { value, enumerable: true, writable: true });
  else object[key] = value;
}

/** `schema` without the keywords in `omit`, and with each direct subschema changed. Data is left alone. */
export function mapSubschemas(schema: JsonObject, change: (schema: JsonObject) => unknown, omit?: Set<string>) {
  const one = (value: unknown) => (isObject(value) ? change(value) : value);
  return mapMembers(schema, (value, keyword) => {
    if (omit?.has(keyword)) return undefined;
    if (HOLDS_SCHEMAS.has(keyword)) return Array.isArray(value) ? value.map(one) : one(value);
    return NAMES_SCHEMAS.has(keyword) && isObject(value) ? mapMembers(value, one) : value;
  });
}
