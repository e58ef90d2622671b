import { type Awaitable, andThen } from '../jsonrpc/awaitable.ts';
import { isObject, type JsonObject, parseExact } from '../jsonrpc/json.ts';
import { extendPath } from '../schema/values.ts';
import { Mismatch, type PreparedSchema } from './schemas.ts';

/** A tool's arguments as its handler gets them, or a `Mismatch`. */
export function readArguments(
  schema: PreparedSchema,
  sent: unknown,
  exactNumbers: boolean,
  hasBigInts: boolean,
): Awaitable<unknown> {
  const read = (args: unknown, narrow: boolean) => (narrow && narrowIntegers(schema, args)) || schema.parse(args);
  const args = sent ?? {};
  return andThen(read(args, hasBigInts && !exactNumbers), (parsed) => {
    if (parsed instanceof Mismatch) {
      // Some clients put objects, arrays and numbers in strings.
      const revived = schema.validator.revive(args, parseExact);
      if (revived !== args) return read(revived, !exactNumbers);
    }
    return parsed;
  });
}

/** Turns each bigint in `args` into the number with the same value and digits, or names the first that has none. */
function narrowIntegers(schema: PreparedSchema, args: unknown, holder = args, path = ''): Mismatch | undefined {
  if (!isObject(holder) && !Array.isArray(holder)) return undefined;
  const members = holder as JsonObject;
  for (const key in members) {
    const value = members[key];
    const place = extendPath(path, Array.isArray(holder) ? Number(key) : key);
    if (typeof value !== 'bigint') {
      const mismatch = narrowIntegers(schema, args, value ?? null, place);
      if (mismatch) return mismatch;
    } else if (BigInt(Number(value)) === value && `${Number(value)}` === `${value}`) members[key] = Number(value);
    else {
      const otherFault = schema.mismatch(args);
      if (otherFault) return otherFault;
      members[key] = `${value}`;
      const advice = schema.mismatch(args)
        ? `the limit is ±${Number.MAX_SAFE_INTEGER}`
        : `send it as the string "${value}"`;
      members[key] = value;
      return new Mismatch([`${place}: ${value} is too large to keep exactly as a number; ${advice}`]);
    }
  }
  return undefined;
}
