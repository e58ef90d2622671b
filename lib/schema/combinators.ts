import type { Keywords } from './keywords.ts';
import {
  type Compile,
  cover,
  createNode,
  EVERY_ITEM,
  type Fault,
  type Faults,
  fail,
  gather,
  include,
  type Key,
  type Node,
  type Outcome,
  passes,
  type Rule,
  rule,
  run,
  type Seen,
  validate,
} from './node.ts';
import { ANY, ARRAY, canonical, clip, entriesOf, type JsonObject, kindOf, OBJECT } from './values.ts';

type Attempt = [Faults, Seen];

/** Adds the keywords that apply other schemas to the same value. */
export function addCombinators(rules: Rule[], schema: Keywords, compile: Compile): void {
  const inPlace = (subschema: unknown = true): Node => compile(subschema, true);
  for (const part of schema.allOf ?? []) rules.push(include(inPlace(part)));
  if (schema.anyOf) rules.push(union(schema.anyOf.map(inPlace), false));
  if (schema.oneOf) rules.push(union(schema.oneOf.map(inPlace), true));
  if (schema.not !== undefined) {
    const node = inPlace(schema.not);
    const fault = { expected: `a value that does not match ${clip(canonical(schema.not), 200)}` };
    rules.push(rule(ANY, (value: unknown) => (passes(node, value) ? fail(fault) : undefined)));
  }
  if (schema.if !== undefined) {
    const [condition, then, otherwise] = [schema.if, schema.then, schema.else].map(inPlace) as [Node, Node, Node];
    rules.push(
      rule(ANY, (value: unknown, seen) => validate(passes(condition, value, seen) ? then : otherwise, value, seen)),
    );
  }
}

const union = (nodes: Node[], exclusive: boolean): Rule =>
  rule(ANY, (value: unknown, seen) => {
    const { room, detailed } = run;
    const attempts: Attempt[] | undefined = detailed ? [] : undefined;
    let matches = 0;
    for (const node of nodes) {
      const covered = seen || detailed ? new Set<Key>() : undefined;
      const found = validate(node, value, covered);
      if (found) attempts?.push([found, covered as Seen]);
      else {
        matches++;
        cover(seen, covered);
        if (!exclusive && !seen) break;
      }
    }
    if (matches === 0) {
      // Failing is final, and calling these properties unknown as well would mislead.
      for (const [, covered] of attempts ?? NONE) cover(seen, covered);
      return fail(attempts ? blame(attempts, kindOf(value)) : AMBIGUOUS);
    }
    run.room = room;
    return exclusive && matches > 1 ? fail(AMBIGUOUS) : undefined;
  });

const NONE: Attempt[] = [];
const AMBIGUOUS = { expected: 'a match for exactly one alternative of oneOf', got: 'a value that matches several' };

/** Sets aside the alternatives that cannot have been meant: those of another type, then those with another tag. */
function blame(attempts: Attempt[], kind: number): Fault {
  const wrongKind = ([faults]: Attempt) => [...faults].find(({ kinds = ANY }) => !(kinds & kind));
  const wrongTag = ([faults]: Attempt) => [...faults].find(({ below }) => below && literalIn(below));
  const ofKind = attempts.filter((attempt) => !wrongKind(attempt));
  if (ofKind.length === 0) return either(attempts.map(wrongKind) as Fault[]);
  const literals = ofKind.map(([faults]) => literalIn(faults));
  if (literals.every(Boolean))
    return either(attempts.map((attempt) => wrongKind(attempt) ?? literalIn(attempt[0])) as Fault[]);
  const tagged = ofKind.filter((attempt) => !wrongTag(attempt));
  if (tagged.length > 0) return { alternatives: tagged };
  const tags = ofKind.map(wrongTag) as Required<Fault>[];
  const key = tags[0]?.key;
  if (tags.length === 1 || tags.some((tag) => tag.key !== key)) return { alternatives: ofKind };
  return { key, below: fail(either(tags.map((tag) => literalIn(tag.below) as Fault))) };
}

const literalIn = (faults: Faults): Fault | undefined => [...faults].find((fault) => fault.literal);

const either = (faults: Fault[]): Fault => ({
  expected: clip([...new Set(faults.flatMap((fault) => fault.expected ?? []))].join(' or '), 300) || undefined,
  kinds: faults.reduce((kinds, fault) => kinds | (fault.kinds as number), 0),
  literal: faults.some((fault) => fault.literal),
});

/** Wraps a node's rules, because `unevaluatedItems` and `unevaluatedProperties` apply to what all of those left. */
export function addUnevaluated(node: Node, schema: Keywords, compile: Compile): void {
  for (const [kind, subschema] of [
    [ARRAY, schema.unevaluatedItems],
    [OBJECT, schema.unevaluatedProperties],
  ] as const) {
    if (subschema === undefined) continue;
    const others = createNode(node.rules);
    const rest = compile(subschema);
    const check = (value: JsonObject | unknown[], seen?: Seen): Outcome => {
      const covered: Seen = new Set();
      let faults = validate(others, value, covered);
      const parts = covered.has(EVERY_ITEM) ? [] : Array.isArray(value) ? value.entries() : entriesOf(value);
      for (const [key, part] of parts) {
        if (faults && run.room <= 0) break;
        seen?.add(kind === ARRAY ? EVERY_ITEM : key);
        const found = !covered.has(key) && validate(rest, part);
        if (found) faults = gather(faults, found, key);
      }
      cover(seen, covered);
      return faults;
    };
    node.rules = [rule(kind, check), rule(ANY - kind, include(others).check)];
  }
}
