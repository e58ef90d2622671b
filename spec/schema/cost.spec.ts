import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compileSchema } from '../../lib/schema/index.ts';

const nest = (depth, wrap, seed) => Array.from({ length: depth }).reduce(wrap, seed);

/** A value that counts how often its innermost property is read, and ends a check that has run away. */
function watched(depth, leaf) {
  let reads = 0;
  const innermost = {
    op: 'c',
    get arg() {
      assert.ok(++reads < 2000, 'the innermost value is checked over and over');
      return leaf;
    },
  };
  return nest(depth, (arg) => ({ arg, op: 'c' }), innermost);
}

const operation = (op) => ({ type: 'object', properties: { arg: { $ref: '#' }, op: { enum: [op, 'c'] } } });
const alternatives = [{ type: 'number' }, operation('a'), operation('b')];

for (const [name, schema] of Object.entries({
  anyOf: { anyOf: alternatives },
  oneOf: { oneOf: [...alternatives.slice(0, 2), { ...operation('b'), required: ['other'] }] },
  allOf: { type: ['number', 'object'], allOf: ['a', 'b'].map((op) => ({ properties: operation(op).properties })) },
  unevaluatedProperties: { anyOf: alternatives, unevaluatedProperties: false },
})) {
  test(`a recursive ${name} does not double its work at each level`, () => {
    const validator = compileSchema(schema);
    assert.equal(validator.test(watched(100, 1)), true);
    assert.equal(validator.test(watched(100, '1')), false);
    assert.match(JSON.stringify(validator.explain(watched(100, '1'))), /arg\.arg/);
    assert.equal(validator.test(validator.revive(watched(100, '1'), JSON.parse)), true);
  });
}

test('definitions that each use the next one twice do not double the work either', () => {
  const twice = (index) => ({ allOf: [{ $ref: `#/$defs/${index + 1}` }, { $ref: `#/$defs/${index + 1}` }] });
  const $defs = { ...Array.from({ length: 60 }, (_, index) => twice(index)), 60: operation('a') };
  $defs[60].properties.arg = { type: 'number' };
  const validator = compileSchema({ $defs, $ref: '#/$defs/0' });
  assert.equal(validator.test(watched(0, 1)), true);
  assert.deepEqual(validator.explain(watched(0, true)), [{ path: 'arg', message: 'expected a number, got true' }]);
});

test('uniqueItems reads each item once', () => {
  let reads = 0;
  const items = Array.from({ length: 20_000 }, (_, id) => ({
    get id() {
      reads++;
      return id;
    },
  }));
  assert.equal(compileSchema({ uniqueItems: true }).test(items), true);
  assert.equal(reads, items.length);
});

test('a value that is too deep, or holds itself, is refused and leaves the validator usable', () => {
  const cyclic = [];
  cyclic.push(cyclic);
  const arrays = (depth) => nest(depth, (inner) => [inner], []);
  const refusal = [{ path: '', message: 'expected less nesting, got a value too deep to check' }];
  for (const schema of [{ items: { $ref: '#' } }, { uniqueItems: true }, { not: { const: [] } }]) {
    const validator = compileSchema(schema);
    for (const value of [arrays(100_000), cyclic]) {
      assert.equal(validator.test(value), false);
      assert.deepEqual(validator.explain(value), refusal);
    }
    assert.equal(validator.test(arrays(500)), true);
  }
  assert.deepEqual([1000, 1001].map(arrays).map(compileSchema({ items: { $ref: '#' } }).test), [true, false]);
});

test('nothing is remembered from one call to the next', () => {
  const { test: fits } = compileSchema({ type: 'array', items: { $ref: '#' } });
  const innermost = [];
  const value = nest(100, (inner) => [inner], innermost);
  assert.equal(fits(value), true);
  innermost.push(1);
  assert.equal(fits(value), false);
});

test('one call of revive stops after 30,000 strings', () => {
  const revived = compileSchema({ items: { type: 'number' } }).revive(Array(40_000).fill('1'), JSON.parse);
  assert.equal(revived.indexOf('1'), 30_000);
});
