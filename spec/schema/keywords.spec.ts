// biome-ignore-all lint/suspicious/noThenProperty: `then` is a JSON Schema keyword
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { compileSchema } from '../../lib/schema/index.ts';

const fuzz = { seed: 1, numRuns: Number(process.env.PLAINWIRE_FUZZ_RUNS ?? 500) };

function holds(schema, good, bad, options) {
  const validator = compileSchema(schema, options);
  for (const [values, expected] of [
    [good, true],
    [bad, false],
  ]) {
    for (const value of values) {
      assert.equal(validator.test(value), expected, `${inspect(value)} against ${inspect(schema)}`);
      assert.equal(validator.explain(value).length === 0, expected);
    }
  }
}

const string = { type: 'string' };
const integer = { type: 'integer' };

test('types', () => {
  holds(integer, [1, -0, 1e300, 2n ** 70n], [1.5, '1', null, Number.NaN]);
  holds({ type: 'number' }, [1, 1.5, 1n], [Infinity, true, undefined]);
  holds({ type: ['object', 'null'] }, [{}, null], [[], false, () => {}]);
  holds(true, [1, Infinity], []);
  holds(false, [], [1, null]);
});

test('enum and const compare by value', () => {
  holds(
    { enum: ['a', 1, null, { x: [1], y: 2 }] },
    ['a', 1, 1n, null, { y: 2, x: [1], z: undefined }],
    ['1', 'null', true, { x: [1] }],
  );
  holds({ const: false }, [false], [0, 'false']);
  holds({ type: 'string', enum: ['a', 1] }, ['a'], [1]);
  holds({ enum: [] }, [], [1]);
});

test('large integers are compared exactly', () => {
  holds({ maximum: 2 ** 53 }, [2n ** 53n], [2n ** 53n + 1n]);
  holds({ exclusiveMinimum: 2n ** 63n, exclusiveMaximum: 2n ** 63n + 2n }, [2n ** 63n + 1n], [2 ** 63, 2n ** 63n + 2n]);
  holds({ minLength: 2n, maxLength: 2n ** 63n }, ['ab'], ['a']);
  holds({ const: 2 ** 63 }, [2n ** 63n], [9223372036854776000n]);
  holds({ const: 2n ** 80n }, [2 ** 80], [2n ** 80n + 1n]);
  holds({ multipleOf: 2 }, [2n ** 53n + 2n, 10n ** 400n], [2n ** 53n + 1n, 10n ** 400n + 1n]);
  holds({ uniqueItems: true }, [[2n ** 53n + 1n, 2 ** 53]], [[1, 1n]]);
});

test('multipleOf divides decimals', () => {
  holds({ multipleOf: 0.01 }, [19.99, 0.07, -4.35, 1e21, 0], [19.999, 0.1 + 0.2, 1e-9]);
  holds({ multipleOf: 1e-30 }, [3e-30, 1], [1.5e-30]);
  holds({ multipleOf: 1e25 }, [3e25], [1e24]);
  const cents = fc.integer({ min: -1e14, max: 1e14 });
  fc.assert(
    fc.property(cents, fc.integer({ min: 1, max: 20 }), fc.nat(25), (digits, step, places) => {
      const { test: fits } = compileSchema({ multipleOf: Number(`${step}e-${places}`) });
      assert.equal(fits(Number(`${digits}e-${places}`)), digits % step === 0);
    }),
    fuzz,
  );
});

test('lengths count characters, not UTF-16 units', () => {
  holds({ minLength: 2, maxLength: 3 }, ['ab', '💩💩💩', '\ud800\ud800', 5], ['💩', 'abcd']);
});

test('patterns work with and without the u flag', () => {
  holds({ pattern: '^\\p{Lu}.$' }, ['É💩'], ['éa']);
  holds({ pattern: '^[\\w\\_]+\\-[\\w-.]$' }, ['a_b-.'], ['a b-c']);
});

test('format and default only annotate', () => {
  holds({ type: 'string', format: 'email', default: 'a' }, ['no address'], [undefined]);
});

test('arrays', () => {
  holds(
    { prefixItems: [string], items: integer, minItems: 1, maxItems: 2 },
    [['a'], ['a', 1]],
    [[], [1], ['a', 'b'], ['a', 1, 2]],
  );
  holds({ contains: string }, [[1, 'a']], [[], [1]]);
  holds({ contains: string, minContains: 2, maxContains: 2 }, [['a', 1, 'b']], [['a'], ['a', 'b', 'c']]);
  holds(
    { uniqueItems: true },
    [
      [1, '1', [1], ['1'], { a: 1 }, null],
      [['a,b'], ['a', 'b']],
    ],
    [
      [1, 1],
      [0, -0],
      [
        { a: 1, b: 2 },
        { b: 2, a: 1 },
      ],
    ],
  );
});

test('objects', () => {
  const schema = {
    properties: { a: string, b: integer },
    patternProperties: { '^a': { minLength: 2 }, z$: { maxLength: 2 } },
    additionalProperties: { type: 'null' },
    required: ['b', 'c'],
  };
  const base = { c: null, b: 1 };
  holds(
    schema,
    [base, { a: 'xx', az: 'xx', ...base }],
    [{ b: 1 }, { ...base, a: 'x' }, { ...base, az: 'xxx' }, { ...base, c: 1 }],
  );
  holds(
    { propertyNames: { maxLength: 1 }, minProperties: 1, maxProperties: 1 },
    [{ a: 1 }],
    [{}, { ab: 1 }, { a: 1, b: 1 }],
  );
  holds(
    { dependentRequired: { a: ['b'] }, dependentSchemas: { b: { required: ['c'] } } },
    [{}, { b: 1, c: 1 }],
    [{ a: 1 }, { b: 1 }],
  );
  holds({ dependencies: { a: ['b'] } }, [{ a: 1, b: 1 }], [{ a: 1 }]);
});

test('an undefined property is absent', () => {
  holds(
    { properties: { a: string }, additionalProperties: false, maxProperties: 0 },
    [{ a: undefined, b: undefined }],
    [],
  );
  holds({ required: ['a'] }, [{ a: null }], [{ a: undefined }]);
});

test('only own properties count, whatever their names', () => {
  for (const name of ['__proto__', 'constructor', 'toString', 'hasOwnProperty']) {
    holds({ properties: { [name]: string }, required: [name] }, [{ [name]: 'a' }], [{}, { [name]: 1 }]);
    holds({ properties: {}, additionalProperties: false }, [{}], [{ [name]: 1 }]);
    holds({ dependentRequired: { [name]: ['a'] } }, [{}], [{ [name]: 1 }]);
  }
  holds({ required: ['a'] }, [Object.assign(Object.create(null), { a: 1 })], [Object.create({ a: 1 })]);
});

test('combinators', () => {
  holds({ allOf: [integer, { minimum: 1 }], not: { const: 3 } }, [1], [0, 3, 'a']);
  holds({ anyOf: [integer, { minimum: 2 }] }, [1, 2, 2.5], [1.5]);
  holds({ oneOf: [integer, { minimum: 2 }] }, [1, 2.5], [2, 1.5]);
  holds({ if: string, then: { minLength: 1 }, else: integer }, ['a', 1], ['', null]);
});

test('unevaluated keywords see what passing subschemas covered', () => {
  const schema = {
    $defs: { base: { properties: { a: true } } },
    $ref: '#/$defs/base',
    anyOf: [{ properties: { b: string } }, { properties: { c: string } }],
    if: { properties: { d: string } },
    unevaluatedProperties: false,
  };
  holds(schema, [{ a: 1, b: 'x', c: 'x', d: 'x' }, [1], 1], [{ e: 1 }, { b: 1 }, { d: 1 }]);
  holds({ prefixItems: [true], contains: string, unevaluatedItems: integer }, [[null, 'a', 1]], [[null, 'a', null]]);
  holds({ allOf: [{ items: true }], unevaluatedItems: false }, [[1]], []);
});

test('references resolve by pointer, anchor, $id and document', () => {
  holds({ $ref: '#/$defs/a~1b%20c~0', $defs: { 'a/b c~': string } }, ['a'], [1]);
  holds({ $ref: '#/$defs/100%', $defs: { '100%': string } }, ['a'], [1]);
  holds({ $ref: '#name', $defs: { a: { $anchor: 'name', ...string } } }, ['a'], [1]);
  holds({ $id: 'urn:x:y', $ref: 'urn:x:y#/$defs/a', $defs: { a: string } }, ['a'], [1]);
  const documents = { 'https://schemas.invalid/a/c.json': string };
  for (const $ref of ['../c.json', './../../a/c.json', '/a/c.json', '//schemas.invalid/a/c.json']) {
    holds({ $id: 'https://schemas.invalid/a/b/root.json', $ref }, ['a'], [1], { documents });
  }
});

test('what stands beside $ref counts in 2020-12 and not in draft-07', () => {
  const schema = { $ref: '#/definitions/a', minLength: 2, definitions: { a: string } };
  holds(schema, ['ab'], ['a']);
  holds(schema, ['a'], [1], { dialect: 'draft-07' });
});

test('$dynamicRef takes the outermost anchor on the way to it', () => {
  const listOf = ($id, item) => ({ $id, $ref: 'list', $defs: { item: { $dynamicAnchor: 'item', ...item } } });
  const schema = {
    properties: { names: listOf('names', string), counts: listOf('counts', integer) },
    $defs: { list: { $id: 'list', items: { $dynamicRef: '#item' }, $defs: { item: { $dynamicAnchor: 'item' } } } },
  };
  holds(schema, [{ names: ['a'], counts: [1] }], [{ names: [1] }, { counts: ['a'] }]);
});

test('a reference to the metaschema accepts schemas', () => {
  holds({ $ref: 'https://json-schema.org/draft/2020-12/schema' }, [string, true], [{ type: 1 }, 'a']);
});
