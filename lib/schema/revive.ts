import { EVERY_ITEM, type Fault, type Faults, type Key } from './node.ts';
import { ANY, type JsonObject, memberOf, STRING } from './values.ts';

/** Parses each string whose fault is that no string can stand there, copying only what lies on the way to it. */
export function revive(faults: Faults, value: unknown, parse: (text: string) => unknown): unknown {
  const here = new Set(faults);
  const parts = new Map<Key, Faults>();
  // The set grows as it is read: what a union's alternatives agree on joins it.
  for (const { kinds = ANY, key, below, alternatives } of here) {
    if (typeof value === 'string' && kinds && !(kinds & STRING)) {
      try {
        return parse(value);
      } catch {
        return value;
      }
    }
    if (alternatives) for (const fault of undisputed(alternatives)) here.add(fault);
    for (const fault of below ?? []) parts.set(key as Key, (parts.get(key as Key) ?? new Set<Fault>()).add(fault));
  }
  let copy: object | undefined;
  for (const [key, below] of parts) {
    const part = memberOf(value as JsonObject, `${key}`);
    const revived = revive(below, part, parse);
    if (Object.is(revived, part)) continue;
    copy ??= Array.isArray(value) ? [...value] : { ...(value as object) };
    (copy as Record<Key, unknown>)[key] = revived;
  }
  return copy ?? value;
}

/** The alternatives' faults, without those in a part that another alternative describes and accepts as it is. */
function undisputed(alternatives: NonNullable<Fault['alternatives']>): Fault[] {
  const faulted = alternatives.map(([faults]) => new Set([...faults].map((fault) => fault.key)));
  const isAccepted = (key: Key): boolean =>
    alternatives.some(([, seen], index) => (seen.has(key) || seen.has(EVERY_ITEM)) && !faulted[index]?.has(key));
  return alternatives.flatMap(([faults]) => [...faults].filter(({ key }) => key === undefined || !isAccepted(key)));
}
