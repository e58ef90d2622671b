import assert from 'node:assert/strict';
import { test } from 'node:test';
import { encodeHeaderValue, headerParameters, requireHeader } from '../../lib/protocol/headers.ts';

const agrees = (sent, value) => {
  try {
    requireHeader({ header: () => sent }, 'h', value);
    return true;
  } catch ({ code }) {
    assert.equal(code, -32020);
    return false;
  }
};

test('values that a header cannot carry go in Base64, and compare equal', () => {
  assert.equal(encodeHeaderValue('us-west1'), 'us-west1');
  assert.equal(encodeHeaderValue('Hello, 世界'), '=?base64?SGVsbG8sIOS4lueVjA==?=');
  for (const value of [' padded ', 'a\r\nb', '=?base64?literal?=', '\ufeffa']) {
    assert.match(encodeHeaderValue(value), /^=\?base64\?[\w+/=]+\?=$/);
    assert.ok(agrees(encodeHeaderValue(value), value));
  }
});

test('a header must say what the body says', () => {
  assert.ok(agrees('42.0', 42) && agrees('true', true) && agrees(undefined, null));
  for (const [sent, value] of [
    [undefined, 'a'],
    ['a', undefined],
    ['', 0],
    ['é', 'é'],
    ['=?base64?YQ?=', 'a'],
    ['=?base64?!!!!?=', 'a'],
  ]) {
    assert.equal(agrees(sent, value), false, `${sent}`);
  }
  assert.equal(agrees('=?base64?literal?=', '=?base64?literal?='), false);
  assert.equal(agrees('a', Object.create(null)), false);
  assert.equal(agrees('a', { toString: 1 }), false);
});

test('x-mcp-header is found through properties, and refused anywhere else', () => {
  const marked = (name, type = 'string') => ({ type, 'x-mcp-header': name });
  const schema = {
    properties: { a: { properties: { b: marked('Region') } }, 'x-mcp-header': { default: marked('Data') } },
  };
  assert.deepEqual(headerParameters(schema), [{ header: 'mcp-param-region', path: ['a', 'b'] }]);
  const invalid = [
    { a: marked('') },
    { a: marked('A B') },
    { a: marked('A', 'number') },
    { a: { items: marked('A') } },
    { a: marked('A'), b: marked('a') },
  ];
  for (const properties of invalid) assert.throws(() => headerParameters({ properties }), /x-mcp-header .* must/);
});
