// Gives text from a command line or a terminal the types that a schema wants.
import { isObject, type JsonObject, parseExact } from '../../jsonrpc/json.ts';
import { compileSchema, type Validator } from '../../schema/index.ts';
import { CommandError } from '../command.ts';
import type { Assignments } from './assignments.ts';
import { propertiesOf } from './signatures.ts';

const NOT_A_STRING = Symbol();

/** A schema for an object, as far as it can be used. Servers publish unknown dialects and broken references. */
export function validatorFor(schema: JsonObject): Validator {
  try {
    return compileSchema(schema);
  } catch {
    const types = Object.entries(propertiesOf(schema)).map(([name, property]) => [name, plainType(property)]);
    return compileSchema({ properties: Object.fromEntries(types) });
  }
}

function plainType({ type, items }: JsonObject): JsonObject {
  const known = ['string', 'number', 'integer', 'boolean', 'null', 'array', 'object'];
  if (known.filter((name) => [type].flat().includes(name)).length !== [type].flat().length) return {};
  return isObject(items) ? { type, items: plainType(items) } : { type };
}

/**
 * `given` with the assignments on top. A value stays text wherever the schema allows text. Where it wants a list, a
 * name may be repeated. Only a value that cannot be read as the type is refused; other rules are left to the server.
 */
export function typedValues(validator: Validator, assignments: Assignments, given: JsonObject = {}): JsonObject {
  const texts = [...assignments].map(([name, values]) => [name, values.length === 1 ? values[0] : values] as const);
  const untyped = { ...given, ...Object.fromEntries(texts) };
  const revived = validator.revive(untyped, parseValue) as JsonObject;
  const typed = texts.map(([name, text]) => {
    const read = (value: unknown, parse = parseValue) =>
      (validator.revive({ ...revived, [name]: value }, parse) as JsonObject)[name];
    const fault = (value: unknown) => faultOf(validator, { ...revived, [name]: value }, name);
    const value = revived[name];
    if (Array.isArray(text)) {
      if (fault(value)?.path === name)
        throw new CommandError(`${name} is given ${text.length} times: ${fault(value)?.message}`);
      return [name, value];
    }
    const mustBeRead = value !== text || read(text, () => NOT_A_STRING) === NOT_A_STRING;
    if (!mustBeRead || (value !== text && !fault(value))) return [name, value];
    const list = read([text]);
    if (!text?.trimStart().startsWith('[') && fault(list)?.path !== name) return [name, list];
    const wantsList = Array.isArray(read('[]')) && !text?.trimStart().startsWith('[');
    if (value === text)
      throw new CommandError(`${name}: ${fault(wantsList ? list : value)?.message ?? 'expected JSON'}`);
    return [name, value];
  });
  return { ...given, ...Object.fromEntries(typed) };
}

/** The first way in which the member `name` of `values` misses its schema. */
export function faultOf(validator: Validator, values: JsonObject, name: string) {
  const [plain, quoted] = [name, `[${JSON.stringify(name)}]`];
  for (const { path, message } of validator.explain(values)) {
    const start = [plain, quoted].find((start) => path.startsWith(start) && /^($|[.[])/.test(path.slice(start.length)));
    if (start) return { path: name + path.slice(start.length), message };
  }
  return undefined;
}

/** JSON, and numbers as people also write them: `007`, `+1`, `.5`. */
function parseValue(text: string): unknown {
  const [, sign, whole, rest] = /^\s*([+-]?)(?=\.?\d)(\d*)((?:\.\d+)?(?:e[+-]?\d+)?)\s*$/i.exec(text) ?? [];
  return parseExact(whole === undefined ? text : `${sign === '-' ? sign : ''}${whole.replace(/^0+/, '') || 0}${rest}`);
}
