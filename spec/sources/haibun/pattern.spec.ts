import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { readPattern } from '../../../lib/sources/haibun/pattern.ts';

const WORDINGS = [
  ['set( empty)? {what: string} to {value}', ['set {what} to {value}', 'set empty {what} to {value}']],
  ['debug stepper { name } ', ['debug stepper {name}']],
  ['turn (?:on|off) the light', ['turn on the light', 'turn off the light']],
  ['^\\bgo\\s+home\\.$', ['go home.']],
  ['\\[{items}\\]', ['[{items}]']],
  ['colou?rs?', ['colours']],
  ['(?!no)yes(?<=s)', ['yes']],
  ['{what} is set( or .*)?', ['{what} is set', '{what} is set or …']],
  ['wait \\d+ [a-z)]', ['wait … …']],
  ['click (?<name>(a|b)+)', ['click {name}']],
];
for (const [source, wordings] of WORDINGS) {
  test(`the wordings of ${source}`, () => assert.deepEqual(readPattern(source, true).wordings, wordings));
}

test('placeholders have domains, and named groups have patterns', () => {
  assert.deepEqual(readPattern('put { a : x | y } at (?<b>\\d(?<c>[)]))', true).parameters, [
    { name: 'a', domain: 'x | y', required: true },
    { name: 'b', accepts: '\\d(?<c>[)])', required: true },
    { name: 'c', accepts: '[)]', required: true },
  ]);
});

test('a parameter is optional under a quantifier that allows none, or in an alternative', () => {
  const { parameters } = readPattern('(?<a>x)+(?<b>x)?( (?<c>x))*(?<d>x){0,2}((?<e>x)|(?<f>y))', false);
  assert.deepEqual(
    parameters.filter(({ required }) => !required).map(({ name }) => name),
    [...'bcdef'],
  );
});

test('braces name nothing in a regular expression', () => {
  assert.deepEqual(readPattern('say {this}', false), { parameters: [], wordings: ['say {this}'] });
});

test('wordings stop at 16, however many a pattern has', () => {
  assert.equal(readPattern('(a|b)'.repeat(200), true).wordings.length, 16);
});

test('each wording of a pattern of words, options and alternatives matches it', () => {
  const word = fc.stringMatching(/^[a-z]{1,4}$/);
  const part = fc.oneof(
    word.map((text) => ` ${text}`),
    word.map((text) => `( ${text})?`),
    fc.tuple(word, word).map((pair) => ` (?:${pair.join('|')})`),
  );
  const matches = (parts) => {
    const source = `^do${parts.join('')}$`;
    for (const wording of readPattern(source, true).wordings) assert.match(wording, new RegExp(source));
  };
  fc.assert(fc.property(fc.array(part), matches), { seed: 1 });
});
