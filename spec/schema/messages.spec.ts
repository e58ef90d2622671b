import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compileSchema } from '../../lib/schema/index.ts';

const lines = (schema, value) =>
  compileSchema(schema)
    .explain(value)
    .map(({ path, message }) => (path ? `${path}: ${message}` : message));

const says = (schema, value, ...expected) => assert.deepEqual(lines(schema, value), expected);

const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const string = { type: 'string' };
const number = { type: 'number' };

test('gives the path, what was expected and what came, for every fault', () => {
  says(
    object({ items: { items: object({ qty: { type: 'integer' }, 'unit price': number }) }, note: string }),
    {
      items: [
        { qty: 1, 'unit price': 1 },
        { qty: 1.5, 'unit price': '3' },
      ],
    },
    'items[1].qty: expected an integer, got 1.5',
    'items[1]["unit price"]: expected a number, got "3"',
    'note: required but missing; expected a string',
  );
});

test('states each constraint', () => {
  says({ type: ['string', 'null'] }, [1], 'expected a string or null, got an array of 1 item');
  says({ type: 'string', enum: ['a', 'b'] }, {}, 'expected one of "a", "b", got an object');
  says({ const: { a: 1 } }, 2n ** 64n, 'expected {"a":1}, got 18446744073709551616');
  says({ minimum: 0, exclusiveMaximum: 10 }, 10, 'expected at least 0 and less than 10, got 10');
  says({ multipleOf: 0.5 }, 0.7, 'expected a multiple of 0.5, got 0.7');
  says({ maxLength: 1 }, 'abc', 'expected at most 1 character, got 3');
  says({ minProperties: 2 }, {}, 'expected at least 2 properties, got 0');
  says({ pattern: '^\\d+$' }, 'a\n', 'expected a string matching /^\\d+$/, got "a\\n"');
  says({ uniqueItems: true }, ['a', 'b', 'a'], 'expected unique items, got "a" more than once');
  says({ contains: string }, [1], 'expected at least 1 item matching {"type":"string"}, got 0');
  says({ not: { const: 1 } }, 1, 'expected anything but {"const":1}, got 1');
  says({ prefixItems: [true], items: false }, [1, 2], '[1]: not allowed; leave it out');
  says({ dependentRequired: { a: ['b'] } }, { a: 1 }, 'b: required with "a" but missing');
  says(
    { propertyNames: { maxLength: 1 } },
    { ab: 1 },
    'expected each property name to be at most 1 character, got "ab"',
  );
});

test('an unknown property gets the name that was probably meant, or else all the names', () => {
  const schema = { properties: { pageSize: number, query: string, id: string }, additionalProperties: false };
  for (const name of ['page_size', 'pagesize', 'pageSzie', 'pageSizes']) {
    says(schema, { [name]: 1 }, `${name}: unknown property; did you mean "pageSize"?`);
  }
  says(schema, { to: 1 }, 'to: unknown property; expected only pageSize, query, id');
});

test('a union of types or values is one expectation', () => {
  says(
    { anyOf: [string, { oneOf: [number, { type: 'null' }] }] },
    true,
    'expected a string or a number or null, got true',
  );
  says({ anyOf: [{ const: 'auto' }, number] }, 'x', 'expected "auto" or a number, got "x"');
});

test('a union is explained by the alternative that was meant', () => {
  says({ anyOf: [object({ a: number }), { type: 'null' }] }, { a: 'x' }, 'a: expected a number, got "x"');
  const shape = {
    oneOf: [object({ kind: { const: 'circle' }, r: number }), object({ kind: { const: 'box' }, w: number, h: number })],
  };
  says(shape, { kind: 'box', r: 1, w: 1 }, 'h: required but missing; expected a number');
  says(shape, { kind: 'oval', r: 1 }, 'kind: expected "circle" or "box", got "oval"');
  says(shape, { r: 1 }, 'kind: required but missing; expected "circle" or "box"');
  const pen = {
    oneOf: [object({ kind: { const: 'none' } }), object({ kind: { const: 'ink' }, tip: { enum: [1, 2] } })],
  };
  says(pen, { kind: 'ink', tip: 3 }, 'tip: expected one of 1, 2, got 3');
});

test('alternatives that are equally near are all shown', () => {
  const schema = { oneOf: [{ required: ['id'] }, { required: ['name'] }] };
  says(schema, {}, 'fits no alternative; fix one: [id: required but missing] or [name: required but missing]');
  says(schema, { id: 1, name: 1 }, 'expected a match for exactly one alternative of oneOf, got several');
});

test('a property of a failed alternative is not also called unknown', () => {
  says({ anyOf: [object({ a: number })], unevaluatedProperties: false }, { a: 'x' }, 'a: expected a number, got "x"');
});

test('the same fault is told once', () => {
  says({ allOf: [object({ a: number }), object({ a: number })] }, { a: 'x' }, 'a: expected a number, got "x"');
});

test('violations are bounded in number and length', () => {
  assert.equal(lines({ items: string }, Array(1_000_000).fill(1)).length, 10);
  const long = '💩'.repeat(100_000);
  const names = Array.from({ length: 1000 }, (_, index) => `name${index}`);
  let deep = 1;
  for (let level = 0; level < 200; level++) deep = { [long]: deep };
  for (const [schema, value] of [
    [{ enum: names }, `a${long}`],
    [{ ...object(Object.fromEntries(names.map((name) => [name, true]))), additionalProperties: false }, { [long]: 1 }],
    [{ type: 'object', additionalProperties: { $ref: '#' } }, deep],
  ]) {
    const [line] = lines(schema, value);
    assert.ok(line.length < 810 && line.isWellFormed(), line);
  }
});
