import type { Concealer } from '../secrets.ts';
import type { Dict } from '../values.ts';

/** The members that replies quote or search reads. The rest say how to call the API, and must stay as they are. */
const QUOTED = new Set(['summary', 'description', 'enum', 'const', 'default', 'pattern', '$ref']);

/**
 * Takes secrets out of a document, or a part of one, in place. A reply is too late for that: it cuts long texts, in
 * the middle of a secret too, and a search would tell how one begins.
 */
export function concealIn(document: Dict, concealer: Concealer): Dict {
  const pending = [document];
  for (let node = pending.pop(); node; node = pending.pop()) {
    for (const key in node) {
      const value = node[key];
      const isList = Array.isArray(value);
      if (typeof value === 'object' && value !== null && !(isList && QUOTED.has(key))) {
        if (!(isList && key === 'servers')) pending.push(value as Dict);
      } else if (QUOTED.has(key) && !(key === '$ref' && String(value).startsWith('#'))) {
        node[key] = concealer.inValue(value);
      }
    }
  }
  return document;
}
