// biome-ignore-all lint/suspicious/noThenProperty: `then` is a JSON Schema keyword
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compileSchema } from '../../lib/schema/index.ts';

const object = (properties) => ({ type: 'object', properties });
const string = { type: 'string' };
const number = { type: 'number' };

function revives(schema, value, expected) {
  const before = structuredClone(value);
  assert.deepEqual(compileSchema(schema).revive(value, JSON.parse), expected);
  assert.deepEqual(value, before);
}

const keeps = (schema, value) => assert.equal(compileSchema(schema).revive(value, JSON.parse), value);

test('parses JSON in a string where the schema rules strings out, and nowhere else', () => {
  revives(
    object({ body: { type: 'object' }, limit: number, on: { type: 'boolean' }, ids: { items: number }, text: string }),
    { body: '{"a":1}', limit: '5', on: 'true', ids: [1, '2'], text: '5', extra: '6' },
    { body: { a: 1 }, limit: 5, on: true, ids: [1, 2], text: '5', extra: '6' },
  );
  revives({ type: 'object' }, '{"a":1}', { a: 1 });
});

test('keeps a string that does not parse, or that fails for another reason', () => {
  keeps(object({ a: number }), { a: 'five' });
  keeps(object({ a: number }), { a: '' });
  keeps(object({ a: { type: ['string', 'number'], minLength: 3 } }), { a: '5' });
  keeps(object({ a: { enum: ['x', 5] } }), { a: '5' });
  keeps({ additionalProperties: false }, { a: '5' });
  keeps(object({ a: false }), { a: '5' });
});

test('parses once', () => {
  revives(object({ a: number }), { a: '"5"' }, { a: '5' });
  revives(object({ a: object({ b: number }) }), { a: '{"b":"5"}' }, { a: { b: '5' } });
});

test('uses the parser that it is given', () => {
  const revived = compileSchema(object({ id: { type: 'integer' } })).revive({ id: '9007199254740993' }, BigInt);
  assert.deepEqual(revived, { id: 9007199254740993n });
});

test('works through references, combinators and lists of values', () => {
  const schemas = [{ $ref: '#/$defs/n' }, { allOf: [number] }, { anyOf: [{ type: 'null' }, { $ref: '#/$defs/n' }] }];
  for (const a of [...schemas, { enum: [1, 5] }, { not: string }]) {
    revives({ ...object({ a }), $defs: { n: number } }, { a: '5' }, { a: 5 });
  }
  revives({ anyOf: [object({ a: number }), { type: 'null' }] }, { a: '5' }, { a: 5 });
  revives({ allOf: [object({ a: number }), object({ b: number })] }, { a: '1', b: '2' }, { a: 1, b: 2 });
});

test('follows the alternative that a tag selects', () => {
  const schema = { oneOf: [object({ tag: { const: 1 }, v: number }), object({ tag: { const: 2 }, v: string })] };
  revives(schema, { tag: 1, v: '5' }, { tag: 1, v: 5 });
  revives(schema, { tag: '1', v: '5' }, { tag: 1, v: 5 });
  revives(schema, { tag: '2', v: '5' }, { tag: 2, v: '5' });
  const conditional = { ...object({ n: number }), if: object({ n: { const: 1 } }), then: object({ v: number }) };
  revives(conditional, { n: '1', v: '5' }, { n: 1, v: 5 });
});

test('keeps a string that another alternative takes as it is', () => {
  keeps({ anyOf: [object({ id: number }), { ...object({ id: string }), required: ['name'] }] }, { id: '5' });
  keeps({ anyOf: [{ items: number }, { items: string }] }, ['1', 2]);
  const nested = [object({ p: object({ a: number }) }), object({ p: object({ a: string, b: number }) })];
  keeps({ anyOf: nested }, { p: { a: '1', b: true } });
  keeps({ anyOf: [object({ id: number }), object({ id: { ...string, minLength: 2 } })] }, { id: '5' });
});

test('an alternative that says nothing of a property has no say in it', () => {
  const by = (name) => ({ ...object({ [name]: number }), required: [name] });
  revives({ oneOf: [by('id'), by('index')] }, { id: '5' }, { id: 5 });
});

test('copies only what it changes, and keeps __proto__ an ordinary property', () => {
  const value = JSON.parse('{"__proto__":"{\\"admin\\":true}","same":{}}');
  const revived = compileSchema({ additionalProperties: { type: 'object' } }).revive(value, JSON.parse);
  assert.equal(JSON.stringify(revived), '{"__proto__":{"admin":true},"same":{}}');
  assert.equal(revived.admin, undefined);
  assert.equal(revived.same, value.same);
});
