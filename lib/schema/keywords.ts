import { ANY, ARRAY, BOOLEAN, INTEGER, kindsByType, NUMBER, OBJECT, STRING } from './values.ts';

/** A JSON Schema, in the 2020-12 or the draft-07 dialect. */
export type JsonSchema = boolean | { readonly [keyword: string]: unknown };

type Schemas = Readonly<Record<string, JsonSchema>>;

/** The keywords of one schema that its dialect knows, each checked against its form. */
export interface Keywords {
  readonly [keyword: string]: unknown;
  $schema?: string;
  $ref?: string;
  $dynamicRef?: string;
  type?: string | string[];
  enum?: unknown[];
  pattern?: string;
  multipleOf?: number | bigint;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  minProperties?: number;
  maxProperties?: number;
  required?: string[];
  properties?: Schemas;
  patternProperties?: Schemas;
  dependencies?: Record<string, JsonSchema | string[]>;
  dependentRequired?: Record<string, string[]>;
  dependentSchemas?: Schemas;
  prefixItems?: JsonSchema[];
  minContains?: number;
  maxContains?: number;
  allOf?: JsonSchema[];
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
}

/** What a keyword's value may be, with the form of each item or member where it has those. */
export type Form = [kinds: number, expected: string, each?: Form[], test?: (value: never) => unknown];

/** The keywords that a dialect knows, each with the forms that it may take. */
export type Vocabulary = Map<string, Form[]>;

/** Many patterns in use, such as `\_`, are valid only without the `u` flag. */
export function toRegExp(source: string): RegExp | undefined {
  for (const flags of ['u', '']) {
    try {
      return new RegExp(source, flags);
    } catch {}
  }
}

const isFilled = (list: unknown[]): boolean => list.length > 0;

export const subschema: Form = [OBJECT | BOOLEAN, 'a schema (an object or a boolean)'];
const subschemas: Form = [ARRAY, 'an array of one or more schemas', [subschema], isFilled];
const text: Form = [STRING, 'a string'];
export const pattern: Form = [STRING, 'a valid regular expression', undefined, toRegExp];
const names: Form = [ARRAY, 'an array of property names', [text]];
const count: Form = [INTEGER, 'an integer of 0 or more', undefined, (value: number) => value >= 0];
const type: Form = [STRING, [...kindsByType.keys()].join(', '), undefined, (name) => kindsByType.has(name)];
const mapOf = (...each: Form[]): Form => [OBJECT, 'an object', each];

type Row = [keywords: string, ...forms: Form[]];

const vocabulary = (...rows: Row[]): Vocabulary =>
  new Map(rows.flatMap(([keywords, ...forms]) => keywords.split(' ').map((keyword) => [keyword, forms] as const)));

const structure: Row[] = [
  ['$id $schema $ref title description format', text],
  ['not if then else items contains additionalProperties propertyNames', subschema],
  ['allOf anyOf oneOf', subschemas],
  ['properties patternProperties $defs definitions', mapOf(subschema)],
  // 2020-12 split this keyword in two, but an author who writes it still means it to hold.
  ['dependencies', mapOf(subschema, names)],
];

const structure2020: Row[] = [
  ...structure,
  ['$anchor $dynamicAnchor $dynamicRef', text],
  ['unevaluatedItems unevaluatedProperties', subschema],
  ['items', [OBJECT | BOOLEAN, 'one schema (a tuple takes prefixItems, or $schema set to draft-07)']],
  ['prefixItems', subschemas],
  ['dependentSchemas', mapOf(subschema)],
];

const validation: Row[] = [
  ['type', type, [ARRAY, 'an array of those', [type], isFilled]],
  ['const', [ANY, '']],
  ['enum', [ARRAY, 'an array']],
  ['minimum maximum exclusiveMinimum exclusiveMaximum', [NUMBER, 'a number']],
  ['multipleOf', [NUMBER, 'a number above 0', undefined, (value: number) => value > 0]],
  ['minLength maxLength minItems maxItems minProperties maxProperties', count],
  ['pattern', pattern],
  ['uniqueItems', [BOOLEAN, 'a boolean']],
  ['required', names],
];

export const draft07 = vocabulary(
  ...structure,
  ...validation,
  ['items', subschema, subschemas],
  ['additionalItems', subschema],
);

export const draft2020 = vocabulary(
  ...structure2020,
  ...validation,
  ['minContains maxContains', count],
  ['dependentRequired', mapOf(names)],
);

/** For a custom metaschema whose `$vocabulary` leaves validation out. */
export const withoutValidation = (): Vocabulary => vocabulary(...structure2020);

/** The vocabulary that a standard metaschema's URI stands for. */
export const standardVocabulary = (uri: string): Vocabulary | undefined =>
  ({ '-07': draft07, '/2020-12': draft2020 })[
    /^https?:\/\/json-schema\.org\/draft(-07|\/2020-12)\/schema#?$/.exec(uri)?.[1] ?? ''
  ];

/** The keywords of a checked schema that count in its dialect. In draft-07, nothing beside a `$ref` does. */
export function keywordsOf(schema: unknown, known: Vocabulary): Keywords {
  const all = schema as Keywords;
  if (known === draft07 && all.$ref) return { $ref: all.$ref };
  const keywords: Record<string, unknown> = {};
  for (const keyword of Object.keys(all)) if (known.has(keyword)) keywords[keyword] = all[keyword];
  return keywords;
}
