import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { narrowings } from '../../lib/check/narrowing.ts';
import { compileSchema } from '../../lib/schema/index.ts';

const object = (properties, more) => ({ type: 'object', properties, ...more });
const between = (before, after) => narrowings(object({ a: before }), object({ a: after }), 'input');
const [string, number, integer] = ['string', 'number', 'integer'].map((type) => ({ type }));

test('names each way in which an argument is narrowed, and sees no harm in the reverse', () => {
  const cases = [
    [number, integer, 'a can no longer be number'],
    [{}, string, 'a can no longer be any type'],
    [{ type: ['string', 'null'] }, string, 'a can no longer be null'],
    [{ anyOf: [string, number] }, { anyOf: [string] }, 'a can no longer be number'],
    [string, { ...string, enum: ['x'] }, 'a is now limited to ["x"]'],
    [{ enum: ['x', 'y'] }, { oneOf: [{ const: 'x' }] }, 'a can no longer be "y"'],
    [{ ...number, maximum: 9 }, { ...number, maximum: 8 }, 'a now has maximum 8'],
    [{ ...number, minimum: 0 }, { ...number, exclusiveMinimum: 0 }, 'a now has exclusiveMinimum 0'],
    [string, { ...string, pattern: '^x' }, 'a now has pattern "^x"'],
    [{ ...number, multipleOf: 2 }, { ...number, multipleOf: 4 }, 'a now has multipleOf 4'],
    [{ type: 'array' }, { type: 'array', items: string }, 'a[] can no longer be any type'],
    [object({ b: string }), object({ b: string }, { allOf: [{ required: ['b'] }] }), 'a.b is now required'],
    [object({ b: string }), object({}), 'a.b has been removed'],
    [{ additionalProperties: string }, { additionalProperties: false }, 'a.* is no longer allowed'],
    [{ type: 'object' }, { type: 'object', additionalProperties: string }, 'a.* can no longer be any type'],
    [
      object({ b: string }),
      { allOf: [object({ b: { maxLength: 3 } }), object({ b: string })] },
      'a.b now has maxLength 3',
    ],
    [string, false, 'a is no longer allowed'],
  ];
  for (const [wide, narrow, fault] of cases) {
    assert.deepEqual(between(wide, narrow), [fault]);
    assert.deepEqual(between(narrow, wide), [], fault);
  }
});

test('the same schema, written another way, is no change', () => {
  const cases = [
    [{ type: ['string', 'null'] }, { anyOf: [{ type: 'null' }, string] }],
    [{ enum: ['x', 'y'] }, { anyOf: [{ const: 'y' }, { const: 'x' }] }],
    [string, { ...string, minLength: 0 }],
    [string, { anyOf: [{ not: {} }, string] }],
    [
      { ...number, enum: [1, 2] },
      { ...integer, enum: [1, 2] },
    ],
    [{ type: ['string', 'null'], enum: ['x', null] }, { anyOf: [{ ...string, enum: ['x'] }, { type: 'null' }] }],
    [string, { $ref: 'https://elsewhere.example/text' }],
    [object({ b: string }), { ...object({ b: string }), allOf: [object({ b: { description: 'B' } })] }],
    [integer, { ...integer, multipleOf: 1 }],
    [
      { ...integer, minimum: 1 },
      { ...integer, exclusiveMinimum: 0 },
    ],
    [integer, { ...integer, minimum: Number.MIN_SAFE_INTEGER, maximum: Number.MAX_SAFE_INTEGER }],
    [{ type: 'boolean' }, { enum: [true, false] }],
  ];
  for (const [one, other] of cases) assert.deepEqual([between(one, other), between(other, one)], [[], []]);
});

test('references are followed, through cycles too', () => {
  const tree = (leaf) => ({
    ...object({ root: { $ref: '#/$defs/a~1b' } }),
    $defs: { 'a/b': object({ leaf, next: { $ref: '#/$defs/a~1b' } }) },
  });
  assert.equal(narrowings(tree(number), tree(integer), 'input')[0], 'root.leaf can no longer be number');
  assert.deepEqual(narrowings(tree(integer), tree(number), 'input'), []);
  const loop = { allOf: [{ $ref: '#' }, { $ref: '#' }], anyOf: [{ $ref: '#' }, string] };
  assert.deepEqual(narrowings(loop, structuredClone(loop), 'input'), []);
});

test('a reference may lead through a list, and be percent-encoded', () => {
  const via = (leaf) => ({
    ...object({ a: { $ref: '#/$defs/A%5BB%5D/anyOf/0' } }),
    $defs: { 'A[B]': { anyOf: [leaf] } },
  });
  assert.deepEqual(narrowings(via(number), via(integer), 'input'), ['a can no longer be number']);
  assert.deepEqual(narrowings(via(number), object({ a: number }), 'input'), []);
});

test('a result may gain members, and may not lose those that were promised', () => {
  const promised = object({ a: string }, { required: ['a'] });
  assert.deepEqual(narrowings(object({ a: string, b: string }, { required: ['a'] }), promised, 'output'), []);
  assert.deepEqual(narrowings(object({}), promised, 'output'), ['a is no longer always there']);
});

test('for simple schemas it agrees with the validator: a fault if, and only if, some value is lost', () => {
  const small = fc.integer({ min: 0, max: 3 });
  const leaf = fc.oneof(
    fc.record(
      { type: fc.constantFrom('number', 'integer'), minimum: small, exclusiveMaximum: small.map((n) => n + 6) },
      { requiredKeys: ['type'] },
    ),
    fc.record(
      { type: fc.constant('string'), minLength: small, maxLength: small.map((n) => n + 4) },
      { requiredKeys: ['type'] },
    ),
    fc.record(
      { type: fc.constantFrom('null', 'boolean', ['string', 'null']), minLength: small },
      { requiredKeys: ['type'] },
    ),
    fc.record({ enum: fc.subarray([1, 7, 'x', 'xxxxx', null], { minLength: 1 }) }),
  );
  const values = [
    null,
    true,
    false,
    ...Array.from({ length: 24 }, (_, n) => n / 2 - 1),
    ...Array.from({ length: 9 }, (_, n) => 'x'.repeat(n)),
  ];
  const property = fc.property(leaf, leaf, (before, after) => {
    const [old, now] = [before, after].map((schema) => compileSchema(schema));
    assert.equal(
      between(before, after).length > 0,
      values.some((value) => old.test(value) && !now.test(value)),
    );
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});
