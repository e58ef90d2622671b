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
  const keys = Object.keys(object);
  const values = keys.map((key) => change(object[key], key));
  if (keys.every((key, at) => values[at] === object[key])) return object;
  const copy: JsonObject = {};
  keys.forEach((key, at) => {
    const value = values[at];
    if (key === '__proto__') Object.defineProperty(copy, key, { value, enumerable: true, writable: true });
    else if (value !== undefined) copy[key] = value;
  });
  return copy;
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
