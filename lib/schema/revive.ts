import { covers, EVERY_PART, type Fault, type Faults, type Key, type Outcome } from './node.ts';
import { ANY, type JsonObject, memberOf, STRING } from './values.ts';

/** Alternatives share their faults, so whatever is asked of them has to be worked out only once. */
function once<Answer>(ask: (faults: Faults) => Answer): (faults: Faults) => Answer {
  const answers = new WeakMap<Faults, Answer>();
  return (faults) => answers.get(faults) ?? (answers.set(faults, ask(faults)).get(faults) as Answer);
}

const rulesOutStrings: (faults: Faults) => boolean = once((faults) =>
  [...faults].some(
    ({ kinds = ANY, alternatives }) =>
      alternatives?.every(([branch]) => rulesOutStrings(branch)) ?? (kinds && !(kinds & STRING)),
  ),
);

/** The faults of each item or property. A union stays one, of those alternatives that describe the part. */
const faultsByPart: (faults: Faults) => Map<Key, Faults> = once((faults) => {
  const parts = new Map<Key, Faults>();
  const add = (key: Key, fault: Fault) => parts.set(key, (parts.get(key) ?? new Set<Fault>()).add(fault));
  for (const { key, below = [], alternatives = [] } of faults) {
    for (const fault of below) add(key as Key, fault);
    for (const part of new Set(alternatives.flatMap(([branch]) => [...faultsByPart(branch).keys()]))) {
      add(part, {
        alternatives: alternatives
          .filter(([, seen]) => covers(seen, part))
          .map(([branch]) => [faultsByPart(branch).get(part) ?? new Set(), new Set([EVERY_PART])]),
      });
    }
  }
  return parts;
});

/**
 * Parses each string whose fault is that no string can stand there, copying only what lies on the way to it.
 * `sent` is what the place held at first: whatever came out of a string is left as it is.
 */
export function revive(faults: Outcome, value: unknown, sent: unknown, parse: (text: string) => unknown): unknown {
  if (!faults) return value;
  if (typeof sent === 'string') {
    try {
      return value === sent && rulesOutStrings(faults) ? parse(sent) : value;
    } catch {
      return value;
    }
  }
  let copy: object | undefined;
  for (const [key, below] of faultsByPart(faults)) {
    const part = memberOf(value as JsonObject, key);
    const revived = revive(below, part, memberOf(sent as JsonObject, key), parse);
    if (Object.is(revived, part)) continue;
    copy ??= Array.isArray(value) ? [...value] : { ...(value as object) };
    (copy as Record<Key, unknown>)[key] = revived;
  }
  return copy ?? value;
}
