import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { parseYaml } from 'plainwire/yaml';
import { parse, stringify } from 'yaml';

const fuzz = { seed: 1, numRuns: Number(process.env.PLAINWIRE_FUZZ_RUNS ?? 1000) };

const awkward = fc.constantFrom(
  ...'-?:,[]{}#&*!|>\'"%@\\ \t\n.~0é😀',
  'word ',
  ': ',
  ' #',
  '\n\n',
  '\n ',
  'true',
  '1e3',
  '---',
);
const text = fc.oneof(fc.string({ unit: awkward, maxLength: 30, size: 'max' }), fc.lorem({ maxCount: 30 }));
const scalar = fc.oneof(
  text,
  text,
  fc.integer(),
  fc.double({ min: -1e15, max: 1e15 }),
  fc.boolean(),
  fc.constant(null),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    scalar,
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(text, tie('value'), { maxKeys: 4, noNullPrototype: true }),
    tie('value').map((shared) => [shared, { again: shared }]),
  ),
}));
const style = fc.record({
  indent: fc.integer({ min: 2, max: 4 }),
  indentSeq: fc.boolean(),
  lineWidth: fc.constantFrom(0, 24, 80),
  directives: fc.boolean(),
  collectionStyle: fc.constantFrom('any', 'block', 'flow'),
  defaultKeyType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE'),
  defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE', 'BLOCK_LITERAL', 'BLOCK_FOLDED'),
});

/** The package garbles a few narrow lines as it writes them, and those documents say nothing about a reader. */
function readsBack(document, data) {
  try {
    return isDeepStrictEqual(parse(document, { maxAliasCount: -1, logLevel: 'error' }), data);
  } catch {
    return false;
  }
}

test('reads what the yaml package writes, in every style, as that package does', () => {
  fc.assert(
    fc.property(value, style, (data, options) => {
      const document = stringify(data, options);
      fc.pre(readsBack(document, data));
      assert.deepEqual(parseYaml(document), data, document);
    }),
    fuzz,
  );
});

test("the manual's example prints what its comments say", () => {
  const example = fileURLToPath(new URL('../../docs/examples/yaml.js', import.meta.url));
  const printed = execFileSync(process.execPath, [example], { encoding: 'utf8', env: {} });
  assert.equal(printed, '{ account: 9007199254740993n, retries: 3 }\n1 16\n');
});
