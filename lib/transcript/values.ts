// Rewriting JSON values, and the JSON that strings carry.
import { parseExact, stringifyExact } from '../jsonrpc/json.ts';

/** An object or an array with `change` applied to each member; the same one where that changes nothing. */
export function mapMembers<T extends object>(value: T, change: (member: unknown, key: string) => unknown): T {
  let changed = false;
  const entries = Object.entries(value).map(([key, member]): [string, unknown] => {
    const next = change(member, key);
    changed ||= next !== member;
    return [key, next];
  });
  if (!changed) return value;
  return (Array.isArray(value) ? entries.map(([, member]) => member) : Object.fromEntries(entries)) as T;
}

/** The object or the array that a string spells, if it does. */
export function embeddedJson(text: string): object | undefined {
  try {
    return /^\s*[[{](?!\{)/.test(text) ? (parseExact(text) as object) : undefined;
  } catch {
    return undefined;
  }
}

/** `value` as JSON, indented like `original`. */
export function embed(value: unknown, original: string): string {
  return stringifyExact(value, /^[[{]\r?\n( +)/.exec(original)?.[1]?.length);
}
