import { isObject, type JsonObject } from '../../jsonrpc/json.ts';

/** Keywords whose value is a schema or a list of schemas. */
const HOLDS_SCHEMAS = new Set([
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
  ...['items', 'prefixItems', 'additionalItems', 'contains', 'unevaluatedItems'],
  ...['additionalProperties', 'propertyNames', 'unevaluatedProperties'],
]);
/** Keywords whose value maps names to schemas. */
const NAMES_SCHEMAS = new Set(['properties', 'patternProperties', 'dependentSchemas', 'dependencies']);

export const mapMembers = (object: JsonObject, change: (value: unknown) => unknown): JsonObject =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

/** A copy of `schema` without the keywords in `omit`, and with each direct subschema changed. Data is left alone. */
export function mapSubschemas(schema: JsonObject, change: (schema: JsonObject) => unknown, omit?: Set<string>) {
  const one = (value: unknown) => (isObject(value) ? change(value) : value);
  const copy = { ...schema };
  for (const [keyword, value] of Object.entries(schema)) {
    if (omit?.has(keyword)) delete copy[keyword];
    else if (HOLDS_SCHEMAS.has(keyword)) copy[keyword] = Array.isArray(value) ? value.map(one) : one(value);
    else if (NAMES_SCHEMAS.has(keyword) && isObject(value)) copy[keyword] = mapMembers(value, one);
  }
  return copy;
}
