import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { checkSchema, compileSchema, SchemaError } from '../../lib/schema/index.ts';
import { draft07, draft2020 } from '../../lib/schema/keywords.ts';

const DRAFT_07 = 'http://json-schema.org/draft-07/schema#';

function refused(schema, path, cause) {
  for (const use of [checkSchema, compileSchema]) {
    assert.throws(
      () => use(schema),
      (error) => {
        assert.ok(error instanceof SchemaError, error.stack);
        assert.ok(error.message.startsWith(`Invalid schema at ${path}`), error.message);
        assert.match(error.message, cause);
        return true;
      },
    );
  }
}

test('a malformed keyword is refused with its place, what was expected and what came', () => {
  refused(null, '#:', /expected a schema .*, got null/);
  refused([], '#:', /got an array/);
  refused({ properties: { a: 'string' } }, '#/properties/a:', /expected a schema .*, got "string"/);
  refused({ properties: { a: { type: 'int' } } }, '#/properties/a/type:', /integer, number.*got "int"/);
  refused({ type: ['string', null] }, '#/type/1:', /got null/);
  refused({ type: [] }, '#/type:', /got an array of 0 items/);
  refused({ properties: { a: { required: true } } }, '#/properties/a/required:', /array of property names, got true/);
  refused({ required: [undefined] }, '#/required/0:', /expected a string, got undefined/);
  refused({ exclusiveMinimum: true }, '#/exclusiveMinimum:', /expected a number/);
  refused({ maximum: Number.NaN }, '#/maximum:', /got NaN/);
  refused({ minLength: -1 }, '#/minLength:', /0 or more/);
  refused({ multipleOf: 0 }, '#/multipleOf:', /above 0/);
  refused({ anyOf: [] }, '#/anyOf:', /one or more/);
  refused({ $schema: [Object.create(null)] }, '#/$schema:', /expected a string/);
  refused({ enum: 'a' }, '#/enum:', /an array/);
  refused({ items: [{}] }, '#/items:', /prefixItems/);
  refused({ pattern: '(' }, '#/pattern:', /regular expression, got "\("/);
  refused({ patternProperties: { '[': {} } }, '#/patternProperties:', /regular expression, got "\["/);
});

test('unknown keywords, undefined keywords and properties named like keywords are no fault', () => {
  const schema = {
    'x-mcp-header': 5,
    default: { type: 'int', $ref: 'nowhere' },
    maximum: undefined,
    properties: { type: { type: 'string' }, $ref: true, required: true, left: undefined },
  };
  assert.equal(compileSchema(schema).test({ type: 'a', $ref: 1, left: 1 }), true);
});

test('other dialects are refused', () => {
  for (const name of ['draft-04', 'draft/2019-09']) {
    refused({ $schema: `https://json-schema.org/${name}/schema` }, '#/$schema', /unsupported dialect .* use 2020-12/);
  }
});

test('draft-07 is chosen by $schema or by an option', () => {
  const tuple = { items: [{ type: 'string' }], additionalItems: false };
  for (const { test: fits } of [
    compileSchema({ $schema: DRAFT_07, ...tuple }),
    compileSchema(tuple, { dialect: 'draft-07' }),
  ]) {
    assert.deepEqual([['a'], [1], ['a', 'b']].map(fits), [true, false, false]);
  }
});

test('a reference that leads nowhere is refused, even from an unused definition', () => {
  refused({ properties: { a: { $ref: '#/$defs/a' } } }, '#/properties/a/$ref:', /cannot resolve "#\/\$defs\/a"/);
  refused({ $defs: { a: { $ref: '#missing' } } }, '#/$defs/a/$ref:', /cannot resolve/);
  refused({ $ref: '#/constructor' }, '#/$ref:', /cannot resolve/);
  refused({ $ref: 'https://schemas.invalid/a.json' }, '#/$ref:', /nothing is fetched/);
});

test('the target of a pointer is checked wherever it lies', () => {
  refused({ $ref: '#/components/a', components: { a: { type: 'int' } } }, '#/components/a/type:', /got "int"/);
  refused({ $ref: '#/title', title: '#' }, '#/title:', /expected a schema/);
});

test('references that loop on one value are refused', () => {
  const self = { $ref: '#' };
  // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
  const loops = [self, { $ref: '' }, { anyOf: [true, self] }, { not: self }, { if: true, then: self }];
  for (const schema of [...loops, { dependentSchemas: { a: self } }, { $dynamicRef: '#' }])
    refused(schema, '#/', /loop/);
  refused({ $defs: { a: { $ref: '#/$defs/b' }, b: { allOf: [{ $ref: '#/$defs/a' }] } } }, '#/$defs/a/$ref:', /loop/);
});

test('a schema nested too deeply, or holding itself, is refused', () => {
  let deep = {};
  for (let level = 0; level < 100_000; level++) deep = { items: deep };
  refused(deep, '#/items/items', /nested over 256 deep/);
  const cyclic = { properties: {} };
  cyclic.properties.self = cyclic;
  refused(cyclic, '#/properties/self', /use \$ref/);
});

test('dynamic anchors that multiply scopes are refused', () => {
  const names = [...'abcdefghij'];
  const properties = Object.fromEntries(names.map((name) => [name, { $ref: name }]));
  const $defs = Object.fromEntries(names.map((name) => [name, { $id: name, $dynamicAnchor: name, properties }]));
  refused({ $defs, properties }, '', /over 100 dynamic scopes/);
});

test('references may chain through thousands of definitions', () => {
  const definition = (index) => ({ type: 'object', properties: { next: { $ref: `#/$defs/${(index + 1) % 5000}` } } });
  const $defs = { ...Array.from({ length: 5000 }, (_, index) => definition(index)) };
  const validator = compileSchema({ $defs, $ref: '#/$defs/0' });
  assert.deepEqual([{ next: { next: {} } }, { next: { next: 1 } }].map(validator.test), [true, false]);
});

test('any junk is either refused with a SchemaError or validates without throwing', () => {
  const keyword = fc.constantFrom(...draft2020.keys(), ...draft07.keys(), 'a', '__proto__');
  const word = fc.constantFrom('', '#', '#a', 'a', '#/a', '#/$defs/a', '#/allOf/0', 'a#/not', 'string', DRAFT_07);
  const scalar = fc.oneof(word, fc.constantFrom(true, false, null, undefined, 0, 1, 0.5, 2n));
  const junk = (depth) => {
    if (depth === 0) return scalar;
    const part = junk(depth - 1);
    return fc.oneof(scalar, fc.array(part, { maxLength: 2 }), fc.dictionary(keyword, part, { maxKeys: 3 }));
  };
  const dialect = fc.constantFrom('2020-12', 'draft-07');
  fc.assert(
    fc.property(fc.dictionary(keyword, junk(3), { maxKeys: 3 }), dialect, junk(2), (schema, dialect, value) => {
      try {
        checkSchema(schema, { dialect });
      } catch (error) {
        return error instanceof SchemaError;
      }
      const validator = compileSchema(schema, { dialect });
      validator.revive(value, JSON.parse);
      return validator.test(value) === (validator.explain(value).length === 0);
    }),
    { seed: 1, numRuns: Number(process.env.PLAINWIRE_FUZZ_RUNS ?? 3000) },
  );
});
