import assert from 'node:assert/strict';
import { test } from 'node:test';
import { report, secretsAmong, valuesNamedBy } from '../../../lib/sources/haibun/report.ts';

test('secrets are known by their names', () => {
  const variables = { DB_PASSWORD: 'a', apiKey: ['b', 'c'], SSH_KEY: 4, MONKEY: 'no', COLOUR: 'no' };
  assert.deepEqual(secretsAmong(variables), ['a', 'b', 'c', '4']);
  const more = { DB_PASS: 'd', adminPwd: 'e', 'basic-auth': 'f', DB: 'postgres://u:g@db/x', PASSENGER: 'no' };
  assert.deepEqual(secretsAmong({ ...more, AUTHOR: 'no', SITE: 'http://localhost:80/@no' }), ['d', 'e', 'f', 'g']);
});

test('secrets are known by their looks, whatever their names', () => {
  const [token, hex] = ['ghp_16C7e42F292c6912E7710c838347Ae178B4a', '0123456789abcdef'];
  const variables = { GH: token, DSN: `https://${hex}@errors.test/1`, HOOK: `https://chat.test/T1/${hex}${hex}` };
  assert.deepEqual(secretsAmong(variables), [token, hex, hex + hex]);
  const plain = { SITE: 'https://orders-service-2024.example.test/v1', GIT: 'ssh://git@host/x', N: '1'.repeat(24) };
  assert.deepEqual(secretsAmong(plain), []);
});

test('a call names a variable as a whole argument, or in braces or dollars', () => {
  const args = { what: 'A', template: 'say {B} to $C$', text: 'D is a word here', count: 1 };
  assert.deepEqual(valuesNamedBy(args, { A: 'a', B: ['b', 2], C: 'c', D: 'd' }), ['a', 'b', '2', 'c']);
});

test('a secret is masked in values, keys and JSON, the longest first, unless it is very short', () => {
  const result = { text: 'abc open open"sesame', open: [JSON.stringify('open"sesame')] };
  assert.deepEqual(report(result, ['abc', 'open', 'open"sesame']), {
    text: 'abc [secret] [secret]',
    '[secret]': ['"[secret]"'],
  });
});

test('stack traces are left out', () => {
  const error = new Error('it broke');
  assert.deepEqual(report([error, error.stack, 'meet\n    at noon'], []), [
    'it broke',
    'Error: it broke',
    'meet\n    at noon',
  ]);
});

test('whatever a step returns becomes JSON', () => {
  const twice = { n: 1n };
  const result = { twice: [twice, twice], map: new Map([[1, new Set([null])]]), bytes: Buffer.alloc(3) };
  Object.assign(result, { self: result, url: new URL('http://localhost/hush'), date: new Date(0) });
  assert.deepEqual(report(result, ['hush']), {
    twice: [{ n: '1' }, { n: '1' }],
    map: { 1: [null] },
    bytes: '[3 bytes]',
    self: '[circular]',
    url: 'http://localhost/[secret]',
    date: '1970-01-01T00:00:00.000Z',
  });
});

test('a result is cut at 32 levels', () => {
  const deep = Array.from({ length: 100 }).reduce((inner) => [inner], 'end');
  assert.equal(JSON.stringify(report(deep, [])), `${'['.repeat(32)}"[too large]"${']'.repeat(32)}`);
});

test('a result is cut at 100,000 values, and keeps its verdict', () => {
  const wide = Array.from({ length: 30 }).reduce((inner) => [inner, inner], 1);
  const cut = report({ wide, ok: true }, []);
  assert.equal(cut.ok, true);
  assert.match(JSON.stringify(cut), /too large/);
  assert.ok(JSON.stringify(cut).length < 500_000);
});
