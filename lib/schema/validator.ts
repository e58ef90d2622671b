import { type Catalog, catalogue, type Documents } from './catalog.ts';
import { compile } from './compile.ts';
import { explain, type Violation } from './explain.ts';
import { draft2020 } from './keywords.ts';
import { evaluate } from './node.ts';
import { checkReferences } from './references.ts';
import { revive } from './revive.ts';

export interface Validator {
  /** Whether the value fits the schema. */
  test(value: unknown): boolean;
  /** The first ten ways in which the value misses the schema; none if it fits. */
  explain(value: unknown): Violation[];
  /**
   * Parses, once, each string that stands where the schema rules strings out. A string on which `parse` throws is kept.
   * Returns a changed copy, which has yet to be tested, or the value itself if nothing changed.
   */
  revive(value: unknown, parse: (text: string) => unknown): unknown;
}

/** Parsing a tag or a condition can bring more of the schema into play, so `revive` looks again, this often in all. */
const REVIVE_ROUNDS = 3;

/** Throws a `SchemaError` that names the place and the cause, at a faulty keyword or reference. */
export function readSchema(schema: unknown, dialect = draft2020, documents?: Documents): Catalog {
  const catalog = catalogue(schema, dialect, documents);
  checkReferences(catalog);
  return catalog;
}

/** The rest of the check, where no validator is wanted yet: only compiling shows that there are too many scopes. */
export function checkScopes(catalog: Catalog): void {
  if (catalog.references.some(([, from]) => from.dynamic.length > 0)) compile(catalog);
}

export function validatorOf(catalog: Catalog): Validator {
  const root = compile(catalog);
  return {
    test: (value) => evaluate(root, value, false) === undefined,
    explain: (value) => explain(evaluate(root, value, true), value),
    revive(sent, parse) {
      let value = sent;
      for (let round = 0, last: unknown; round < REVIVE_ROUNDS && value !== last; round++) {
        last = value;
        value = revive(evaluate(root, value, true), value, sent, parse);
      }
      return value;
    },
  };
}
