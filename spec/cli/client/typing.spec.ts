import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { parseAssignments } from '../../../lib/cli/client/assignments.ts';
import { typedValues, validatorFor } from '../../../lib/cli/client/typing.ts';
import { suggest } from '../../../lib/text/suggest.ts';

const $defs = { Count: { type: 'integer' }, Code: { type: 'string' } };
const typed = (schema, texts, root = {}) =>
  typedValues(
    validatorFor({ type: 'object', properties: { v: schema }, $defs, ...root }),
    parseAssignments([texts].flat().map((text) => `v=${text}`)),
  ).v;
const list = (type) => ({ type: 'array', items: { type } });
const optional = (schema) => ({ anyOf: [schema, { type: 'null' }] });

test('a value takes the type that its schema wants', () => {
  const cases = [
    [{ type: 'integer' }, '007', 7],
    [{ type: 'integer' }, '-9007199254740993', -9007199254740993n],
    [{ type: 'number' }, '+.5', 0.5],
    [{ type: 'number' }, '1e3', 1000],
    [{ type: 'string', maxLength: 1 }, '55', '55'],
    [{ type: 'boolean' }, 'false', false],
    [{ type: 'object' }, '{"a":"007"}', { a: '007' }],
    [{ enum: [1, 2] }, '2', 2],
    [{ enum: ['auto', 1] }, '1', 1],
    [{ enum: ['auto', 1] }, 'manual', 'manual'],
    [{ enum: ['1', '2'] }, '2', '2'],
    [{ $ref: '#/$defs/Count' }, '007', 7],
    [{ $ref: '#/$defs/Code' }, '007', '007'],
    [optional({ type: 'integer' }), '3', 3],
    [optional({ type: 'integer' }), 'null', null],
    [optional({ type: 'string' }), 'null', 'null'],
    [{ type: ['string', 'number'] }, '007', '007'],
    [{}, '007', '007'],
    [list('string'), '007', ['007']],
    [list('string'), '123', ['123']],
    [list('string'), 'a,b', ['a,b']],
    [list('string'), '["a","b"]', ['a', 'b']],
    [list('string'), '[]', []],
    [list('string'), ['1', 'true'], ['1', 'true']],
    [list('number'), '1', [1]],
    [list('number'), ['1', '02'], [1, 2]],
    [list('object'), '{"a":1}', [{ a: 1 }]],
    [optional(list('string')), 'a', ['a']],
    [optional(list('integer')), ['1', '2'], [1, 2]],
  ];
  for (const [schema, text, value] of cases)
    assert.deepEqual(typed(schema, text), value, JSON.stringify([schema, text]));
});

test('any text stays as it is where a string is wanted', () => {
  const texts = fc.oneof(fc.string(), fc.json({ maxDepth: 1 }));
  const stays = (text) => assert.equal(typed({ type: 'string' }, text), text);
  fc.assert(fc.property(texts, stays), { seed: 1 });
});

test('a value that cannot be read as its type is refused, as what was typed', () => {
  const cases = [
    [{ type: 'number' }, '1,5', /^v: expected a number, got "1,5"/],
    [{ type: 'number' }, '', /got ""/],
    [{ type: 'number' }, '0x10', /got "0x10"/],
    [{ type: 'number' }, 'true', /got true/],
    [{ type: 'integer' }, '1.5', /expected an integer/],
    [{ type: 'boolean' }, 'no', /expected a boolean, got "no"/],
    [{ type: 'boolean' }, '0', /expected a boolean, got 0/],
    [{ type: 'object' }, '{a', /expected an object, got "\{a"/],
    [optional({ type: 'integer' }), 'x', /integer.*got "x"/],
    [list('string'), '["a",', /expected an array/],
    [list('integer'), '1,2', /^v\[0\]: expected an integer, got "1,2"/],
    [list('integer'), ['1', 'x'], /^v\[1\]: /],
    [{ ...list('string'), minItems: 2 }, 'a', /at least 2/],
    [{ type: 'string' }, ['a', 'b'], /given 2 times/],
  ];
  for (const [schema, text, message] of cases) {
    assert.throws(() => typed(schema, text), { exitCode: 2, message }, JSON.stringify([schema, text]));
  }
});

test('a schema that cannot be compiled still gives its plain types', () => {
  assert.equal(typed({ type: 'integer' }, '5', { $schema: 'https://example.com/dialect' }), 5);
  assert.equal(typed({ type: 'int' }, '5'), '5');
  assert.deepEqual(typed(list('integer'), ['5', '6'], { $ref: '#/nowhere' }), [5, 6]);
});

test('suggestions are the near names, nearest first', () => {
  const names = ['get-sum', 'get-env', 'search_issues', 'search', 'echo'];
  assert.deepEqual(suggest('GET_SUM', names), ['get-sum']);
  assert.deepEqual(suggest('ehco', names), ['echo']);
  assert.deepEqual(suggest('searc', names), ['search', 'search_issues']);
  assert.deepEqual(suggest('weather', names), []);
});
