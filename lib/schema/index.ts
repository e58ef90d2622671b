import { Catalog, type SchemaOptions } from './catalog.ts';
import { compile } from './compile.ts';
import { explain, type Violation } from './explain.ts';
import type { JsonSchema } from './keywords.ts';
import { evaluate } from './node.ts';
import { revive } from './revive.ts';

export { SchemaError, type SchemaOptions } from './catalog.ts';
export type { JsonSchema, Violation };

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

/** Throws a `SchemaError` that names the place and the cause, unless `compileSchema` would accept the schema. */
export function checkSchema(schema: unknown, options?: SchemaOptions): void {
  const catalog = new Catalog(schema, options);
  // Only references can still be at fault, and only linking them shows it.
  if (catalog.references.length > 0) compile(catalog);
}

/** Compiles a schema to closures. Throws a `SchemaError` as `checkSchema` does. */
export function compileSchema(schema: JsonSchema, options?: SchemaOptions): Validator {
  const root = compile(new Catalog(schema, options));
  return {
    test: (value) => evaluate(root, value, false) === undefined,
    explain: (value) => explain(evaluate(root, value, true) ?? new Set(), value),
    revive: (value, parse) => revive(evaluate(root, value, true) ?? new Set(), value, parse),
  };
}
