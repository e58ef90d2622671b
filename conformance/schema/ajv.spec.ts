// biome-ignore-all lint/suspicious/noThenProperty: `then` is a JSON Schema keyword
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Validator } from '@cfworker/json-schema';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { compileSchema } from 'plainwire/schema';

const fuzz = { seed: 1, numRuns: Number(process.env.PLAINWIRE_FUZZ_RUNS ?? 600) };

// Small pools make random values meet random schemas often.
const name = fc.constantFrom('a', 'b', 'ab', 'c');
const number = fc.constantFrom(-1, 0, 1, 1.5, 2, 3, 4);
const count = fc.nat(3);
const scalar = fc.oneof(number, fc.constantFrom(null, true, false, '', 'a', 'ab', '1', '[1]', '{}', '💩💩'));
const mapOf = (item, key = name) => fc.dictionary(key, item, { maxKeys: 3, noNullPrototype: true });
const listOf = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 3 });
const setOf = (item) => fc.uniqueArray(item, { minLength: 1, maxLength: 3, selector: JSON.stringify });
const valueUpTo = (depth) =>
  depth ? fc.oneof(scalar, listOf(valueUpTo(depth - 1)), mapOf(valueUpTo(depth - 1))) : scalar;
const type = fc.constantFrom('null', 'boolean', 'integer', 'number', 'string', 'array', 'object');
const pattern = fc.constantFrom('^a', 'b$', '^.$');

/** Schemas that merge up to three groups of keywords. `extra` gives a dialect's own groups. */
function schemaOf(depth, extra) {
  const groups = [
    { type: fc.oneof(type, setOf(type)) },
    { enum: setOf(scalar) },
    { const: valueUpTo(1) },
    ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'].map((keyword) => ({ [keyword]: number })),
    ...['Length', 'Items', 'Properties'].flatMap((unit) => [{ [`min${unit}`]: count }, { [`max${unit}`]: count }]),
    { multipleOf: fc.constantFrom(0.5, 2) },
    { pattern },
    { uniqueItems: fc.boolean() },
    { required: setOf(name) },
  ];
  if (depth > 0) {
    const schema = schemaOf(depth - 1, extra);
    const part = fc.oneof({ arbitrary: schema, weight: 6 }, { arbitrary: fc.constant({ $ref: '#' }), weight: 1 });
    const applicators = [
      ...['allOf', 'anyOf', 'oneOf'].map((keyword) => ({ [keyword]: listOf(schema, 1) })),
      { not: schema },
      { if: schema, then: schema, else: schema },
      { properties: mapOf(part) },
      { properties: mapOf(part), patternProperties: mapOf(part, pattern), additionalProperties: part },
      { propertyNames: schema },
      { items: part },
      ...extra(schema, part),
    ];
    groups.push(...applicators, ...applicators);
  }
  const merged = listOf(fc.oneof(...groups.map((group) => fc.record(group))), 1).map((list) =>
    Object.assign({}, ...list),
  );
  return fc.oneof({ arbitrary: merged, weight: 9 }, { arbitrary: fc.boolean(), weight: 1 });
}

const options = { strict: false, meta: false, validateSchema: false };

function cfworker(schema, dialect) {
  const validator = new Validator(structuredClone(schema), dialect === 'draft-07' ? '7' : '2020-12', false);
  return (value) => validator.validate(value).valid;
}

// Ajv has faults of its own: `contains` lets `[]` pass beside `prefixItems`, and some of its generated code throws.
// Where it gives another verdict than ours, or none, a third opinion decides.
function verdictOf(peer, value) {
  try {
    return peer(value);
  } catch {
    return undefined;
  }
}

const comparisons = {
  'draft-07 agrees with Ajv': {
    dialect: 'draft-07',
    compile: (schema) => new Ajv(options).compile(schema),
    extra: (schema, part) => [
      { items: listOf(part, 1), additionalItems: part },
      { dependencies: mapOf(fc.oneof(schema, setOf(name))) },
    ],
  },
  '2020-12 agrees with Ajv': {
    compile: (schema) => new Ajv2020(options).compile(schema),
    extra: (schema, part) => [
      { prefixItems: listOf(part, 1) },
      { contains: part, minContains: count, maxContains: count },
      { dependentRequired: mapOf(setOf(name)), dependentSchemas: mapOf(schema) },
    ],
  },
  'unevaluated keywords agree with @cfworker/json-schema': {
    compile: cfworker,
    extra: (schema, part) => [
      { prefixItems: listOf(part, 1) },
      { anyOf: listOf(schema, 1), unevaluatedProperties: part, unevaluatedItems: part },
    ],
  },
};

for (const [title, { dialect, compile, extra }] of Object.entries(comparisons)) {
  test(title, (context) => {
    const verdicts = { true: 0, false: 0 };
    let disputes = 0;
    fc.assert(
      fc.property(schemaOf(3, extra), fc.array(valueUpTo(3), { minLength: 10 }), (generated, values) => {
        const schema = JSON.parse(JSON.stringify(generated));
        const ours = compileSchema(schema, { dialect });
        const theirs = compile(schema);
        for (const value of values) {
          const fits = ours.test(value);
          verdicts[fits]++;
          const verdict = verdictOf(theirs, value);
          if (fits !== verdict) {
            if (verdict !== undefined) disputes++;
            assert.equal(
              fits,
              cfworker(schema, dialect)(value),
              `${JSON.stringify(value)} in ${JSON.stringify(schema)}`,
            );
          }
          assert.equal(ours.explain(value).length === 0, fits);
          const revived = ours.revive(value, JSON.parse);
          if (fits) assert.equal(revived, value);
        }
      }),
      fuzz,
    );
    context.diagnostic(`${verdicts.true} accepted, ${verdicts.false} refused, ${disputes} disputed`);
    assert.ok(disputes < fuzz.numRuns / 50);
    assert.ok(Math.min(verdicts.true, verdicts.false) > fuzz.numRuns, 'both verdicts have to be common');
  });
}
