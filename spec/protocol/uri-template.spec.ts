import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import fc from 'fast-check';
import { compileUriTemplate } from '../../lib/protocol/uri-template.ts';
import { dataPath, needsData } from '../support/data.ts';

const fuzz = { seed: 1, numRuns: Number(process.env.PLAINWIRE_FUZZ_RUNS ?? 500) };
const match = (template, uri) => compileUriTemplate(template).match(uri);

const cases = {
  'a variable takes one whole, decoded segment': [
    ['notes://{id}/data', 'notes://a%20b%2Fc/data', { id: 'a b/c' }],
    ['notes://{id}', 'notes://me@example.com', { id: 'me@example.com' }],
    ['notes://{user-id}', 'notes://7', { 'user-id': '7' }],
    ['notes://{id}', 'notes://a/b'],
    ['notes://{id}', 'notes://a?b'],
    ['notes://{id}', 'notes://'],
    ['notes://{id}', 'other://a'],
    ['notes://a.b', 'notes://a.b', {}],
    ['notes://a.b', 'notes://aXb'],
  ],
  'reserved expansion crosses slashes': [
    ['file:///{+path}', 'file:///a/b c?d', { path: 'a/b c?d' }],
    ['file:///{+folder}/{name}.{ext}', 'file:///a/b/c.tar.gz', { folder: 'a/b', name: 'c.tar', ext: 'gz' }],
    ['file:///{+path}{?rev}{#line}', 'file:///a/b?rev=2#L1', { path: 'a/b', rev: '2', line: 'L1' }],
    ['file:///{+path}{?rev}', 'file:///a/b?other=2'],
  ],
  'an exploded variable is a list': [
    ['tree:{/path*}', 'tree:/a/b%2Fc', { path: ['a', 'b/c'] }],
    ['tree:{/repo}{/path*}', 'tree:/r', { repo: 'r', path: [] }],
    ['tags:{tags*}', 'tags:a,b%2Cc', { tags: ['a', 'b,c'] }],
    ['tags:{?tag*}', 'tags:?tag=a&tag=b', { tag: ['a', 'b'] }],
    ['tags:{?tag*}', 'tags:?tag=a', { tag: ['a'] }],
    ['map:{;x,flag,y*}', 'map:;x=1;flag;y=2;y=3', { x: '1', flag: '', y: ['2', '3'] }],
  ],
  'query variables are optional and come in any order': [
    ['x://p{?a,b}', 'x://p', {}],
    ['x://p{?a,b}', 'x://p?', {}],
    ['x://p{?a,b}', 'x://p?b=1&a=%3D2', { a: '=2', b: '1' }],
    ['x://p{?a,b}', 'x://p?a&b=c++', { a: '', b: 'c++' }],
    ['x://p?v=1{&a}', 'x://p?a=2&v=1', { a: '2' }],
    ['x://p{?a}&v=1', 'x://p?a=2&v=1', { a: '2' }],
    ['x://p?q={q}{&page}', 'x://p?page=2&q=z', { q: 'z', page: '2' }],
  ],
  'a parameter that is unknown, repeated or fixed otherwise is no match': [
    ['x://p{?a}', 'x://p?c=1'],
    ['x://p{?a}', 'x://p?a=1&a=2'],
    ['x://p?v=1{&a}', 'x://p?v=2&a=1'],
    ['x://p?q={q}', 'x://p?q=1&c=2'],
  ],
  'bad percent-encoding is no match': ['%', '%zz', '%C3', '\ud800'].flatMap((text) => [
    ['x://{a}', `x://${text}`],
    ['x://p{?a}', `x://p?a=${text}`],
  ]),
  'spellings of one character are the same, and are never split': [
    ['x://café/{a}', 'x://caf%c3%a9/é', { a: 'é' }],
    ['x://{a}{b}', 'x://z%C3%A9', { a: 'z', b: 'é' }],
    ['x://{a}2{b}', 'x://y2z%20', { a: 'y', b: 'z ' }],
  ],
  'a prefix limits the length, and a repeated name has one value': [
    ['x://{id:2}/{id}', 'x://ab/abcd', { id: 'abcd' }],
    ['x://{id:2}/{id}', 'x://zz/abcd'],
    ['x://{id}/{id}', 'x://a/b'],
    ['x://{id:2}', 'x://abc'],
    ['x://{id:1}', 'x://𝄞', { id: '𝄞' }],
  ],
};

for (const [name, rows] of Object.entries(cases)) {
  test(name, () => {
    for (const [template, uri, values] of rows) assert.deepEqual(match(template, uri), values, `${template} on ${uri}`);
  });
}

test('lists each variable once, in order', () => {
  assert.deepEqual(compileUriTemplate('x://{a:1}/{a}{/b*}{?c,d}').variables, ['a', 'b', 'c', 'd']);
});

test('__proto__ is an ordinary name', () => {
  assert.deepEqual(Object.entries(match('x:{__proto__*}', 'x:a')), [['__proto__', ['a']]]);
});

test('a bad template is refused with the cause', () => {
  for (const [template, cause] of [
    ['x://{a', 'unmatched brace'],
    ['x://a}', 'unmatched brace'],
    ['x://{}', '"" is no variable name'],
    ['x://{a, b}', '" b" is no variable name'],
    ['x://{?a}/b', 'put the query last'],
    ['x://p{&a}', 'open the query with {?name}'],
  ]) {
    assert.throws(() => compileUriTemplate(template), { message: `Invalid URI template ${template}: ${cause}` });
  }
});

test('a URI that would stall a backtracking matcher is answered', { timeout: 60_000 }, () => {
  assert.equal(match('x:{a}!{+b}-{c}-{d}{e}{/f*}{.g*}', `x:${'-.'.repeat(100_000)}`), undefined);
  assert.equal(match('x:{?a*}', `x:?${'a=1&'.repeat(100_000)}`).a.length, 100_000);
});

test('a URI of over a million characters matches nothing', () => {
  assert.equal(match('{a}', 'a'.repeat(1_000_000)).a.length, 1_000_000);
  assert.equal(match('{a}', 'a'.repeat(1_000_001)), undefined);
});

test('recovers the values that a template was expanded with', () => {
  const text = fc.string({ unit: 'binary', minLength: 1 });
  const values = fc.record({ a: text, b: text, list: fc.array(text), q: text, r: text }, { noNullPrototype: true });
  const template = compileUriTemplate('x://{a}/at/{b}{/list*}{?q,r}');
  const encode = encodeURIComponent;
  fc.assert(
    fc.property(values, (sent) => {
      const path = [sent.a, 'at', sent.b, ...sent.list].map(encode).join('/');
      assert.deepEqual(template.match(`x://${path}?r=${encode(sent.r)}&q=${encode(sent.q)}`), sent);
    }),
    fuzz,
  );
});

test('matches exactly the URIs that a backtracking regular expression does', () => {
  const forms = {
    '{N}': '[^/]+',
    '{+N}': '.+',
    '{/N}': '/[^/]+',
    '{.N}': '\\.[^/]+',
    '{/N*}': '(/.+)?',
    '{.N*}': '(\\.[^/]+)?',
    a: 'a',
    '/': '/',
    '.': '\\.',
  };
  const parts = fc.array(fc.constantFrom(...Object.keys(forms)), { maxLength: 5 });
  const uris = fc.string({ unit: fc.constantFrom('a', 'b', '/', '.'), maxLength: 8 });
  fc.assert(
    fc.property(parts, uris, (list, uri) => {
      const template = list.map((part, index) => part.replace('N', `v${index}`)).join('');
      const expected = new RegExp(`^${list.map((part) => forms[part]).join('')}$`).test(uri);
      assert.equal(match(template, uri) !== undefined, expected);
    }),
    { ...fuzz, numRuns: fuzz.numRuns * 10 },
  );
});

const publicCases = (file) =>
  Object.values(JSON.parse(readFileSync(dataPath('uri-template', file), 'utf8'))).flatMap(({ variables, testcases }) =>
    testcases.map(([template, expanded]) => ({ template, uri: [expanded].flat()[0], variables })),
  );

test('reads the values back from the public expansion tests', needsData, () => {
  let count = 0;
  for (const { template, uri, variables } of ['spec-examples.json', 'extended-tests.json'].flatMap(publicCases)) {
    // A lone continuation is part of a template, not a whole one.
    if (template.startsWith('{&')) continue;
    const specs = [...template.matchAll(/([\w.%]*\w)(\*)?(?::(\d+))?(?=[^{]*\})/g)];
    const values = specs.map(([, name]) => variables[name.replace(/^\./, '')]);
    // A match has no way to give a map, and only a query or a list can be left out.
    if (values.some((value) => value?.constructor === Object) || template === '{/empty_list}') continue;
    const found = match(template, uri);
    assert.ok(found, template);
    for (const [name, value] of Object.entries(found)) {
      const limit = template.endsWith(',var}') ? undefined : new RegExp(`${name}:(\\d+)`).exec(template)?.[1];
      // Reserved expansion passes a value's own percent-encoding through, so matching decodes that as well.
      const sent = `${variables[name]}`.replace(/%2[05F]/g, (code) =>
        /^\{[+#]/.test(template) ? decodeURIComponent(code) : code,
      );
      assert.equal(`${value}`, [...sent].slice(0, limit).join(''), template);
    }
    count++;
  }
  assert.equal(count, 86);
});

test('refuses the public malformed templates', needsData, () => {
  const accepted = publicCases('negative-tests.json').filter(({ template }) => {
    try {
      return compileUriTemplate(template);
    } catch {
      return false;
    }
  });
  // The first two fail only for the values given there; the others have hyphens in a name, which we allow.
  assert.deepEqual(
    accepted.map(({ template }) => template),
    ['{keys:1}', '{+keys:1}', '/{default-graph-uri}', '/sparql{?query,default-graph-uri}'],
  );
});
