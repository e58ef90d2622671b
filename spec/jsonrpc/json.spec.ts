import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { canonicalJson, parseExact, stringifyExact } from '../../lib/jsonrpc/json.ts';

const runs = { seed: 1, numRuns: Number(process.env.PLAINWIRE_FUZZ_RUNS ?? 300) };
const padding = ' '.repeat(70_000);

test('large integers keep their digits, in short text and in long', () => {
  const text =
    '{"a":[9007199254740993,-18446744073709551617,9007199254740991],"b":"9007199254740993","c":9007199254740993.0}';
  const expected = {
    a: [9007199254740993n, -18446744073709551617n, 9007199254740991],
    b: '9007199254740993',
    c: 9007199254740993n,
  };
  assert.deepEqual(parseExact(text), expected);
  assert.deepEqual(parseExact(text + padding), expected);
  assert.equal(parseExact('9007199254740993'), 9007199254740993n);
});

test('floats, and digits behind escaped quotes, are left alone', () => {
  const text = String.raw`[1e300,0.12345678901234567890,"\" 9007199254740993 \\",12345678901234567.5]`;
  assert.deepEqual(parseExact(text), JSON.parse(text));
});

test('a member named __proto__ stays a member', () => {
  const value = parseExact('{"__proto__":{"n":9007199254740993}}');
  assert.equal(stringifyExact(value), '{"__proto__":{"n":9007199254740993}}');
  assert.equal(Object.getPrototypeOf(value), Object.prototype);
});

test('nesting up to the limit is read, and one level more is refused', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  for (const tail of ['', padding]) {
    assert.equal(JSON.stringify(parseExact(nested(256) + tail)), nested(256));
    assert.throws(() => parseExact(nested(257) + tail), /nested more than 256/);
  }
  assert.throws(() => parseExact('['.repeat(30_000_000)), /nested more than 256/);
});

test('a number that no double approaches is refused', () => {
  assert.throws(() => parseExact('[1e999]'), /1e999 is too large/);
  assert.throws(() => parseExact('9'.repeat(1_000_000)), /too large/);
});

test('an unfinished string in long text is a syntax error', () => {
  assert.throws(() => parseExact(`"${padding}`), SyntaxError);
});

test('any JSON with large integers in it survives a round trip', () => {
  const large = fc.bigInt({ min: 2n ** 53n, max: 10n ** 40n });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.string({ unit: 'binary' }),
      large,
      fc.integer(),
      fc.array(tie('value')),
      fc.dictionary(fc.string(), tie('value'), { noNullPrototype: true }),
    ),
  }));
  fc.assert(
    fc.property(value, (sent) => assert.deepEqual(parseExact(stringifyExact(sent)), sent)),
    runs,
  );
});

test('canonical text ignores the order of keys', () => {
  assert.equal(canonicalJson({ b: [1n, undefined], a: { d: 1, c: 2 } }), '{"a":{"c":2,"d":1},"b":[1,null]}');
});
