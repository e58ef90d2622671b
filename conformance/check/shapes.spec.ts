// Our shapes against the published schemas: for a full example of each message, and each way of spoiling one value in
// it, we must never refuse what they accept, and may accept what they refuse only where this file says why.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import { shapeOf } from '../../lib/check/shapes.ts';
import { VERSIONS } from '../../lib/protocol/revisions.ts';
import { dataPath, needsData } from '../../spec/support/data.ts';

const SPOILERS = [undefined, null, 'x', -1, 1.5, 2, true, [], [null], {}];

/** Where we are more lenient, by the place and the value. */
const LENIENT = [
  // Rules of their own judge these.
  /^result \S+ \.(resultType|ttlMs|cacheScope) /,
  // A form's fields are held only to their types, and a retry's answers only to being objects.
  /\.requestedSchema\.properties\.\w+\.|\.inputResponses\.\w+[. ]/,
  // The TypeScript source allows any number, and null in JSON. The generated schema has lost that.
  /^result elicitation\/create \.content\.\w+ 1\.5$/,
  /\.(experimental|extensions)\.\w+\.|\.(logging|completions|metadata|form|url|context|tools)\.any\b/,
  // The id of a subscription's final result is not needed to tell which one it ends.
  /^result subscriptions\/listen \._meta/,
];
/** Where we are stricter. Before 2025-11-25, `_meta` is declared once, on the type that all requests extend. */
const STRICTER = (version) => (version < '2025-11-25' ? /^params \S+ \._meta/ : /^$/);

const RESULTS = {
  ping: 'Result',
  'logging/setLevel': 'Result',
  'resources/subscribe': 'Result',
  'resources/unsubscribe': 'Result',
};

/** Values that fit `schema` and have every optional member, enough of them to take each branch of each union. */
function examples(schema, definitions, depth = 0) {
  const below = (inner) => examples(inner, definitions, depth + 1);
  if (schema.$ref)
    return depth > 30 || /JSONValue$/.test(schema.$ref) ? ['x'] : below(definitions[schema.$ref.split('/').pop()]);
  if (schema.anyOf) return schema.anyOf.flatMap(below);
  if (schema.allOf) return [Object.assign({}, ...schema.allOf.map((part) => below(part)[0]))];
  if ('const' in schema) return [schema.const];
  if (schema.enum) return schema.enum;
  if (Array.isArray(schema.type)) return schema.type.flatMap((type) => below({ type }));
  if (schema.type === 'array') return below(schema.items).map((item) => [item]);
  if (schema.type !== 'object')
    return [{ string: 'x', integer: 1, number: 0.5, boolean: true, null: null }[schema.type ?? 'string']];
  const { properties, additionalProperties: any } = schema;
  const members = Object.entries({ ...properties, ...(Object.keys(any ?? {}).length > 0 && { any }) }).map(
    ([name, inner]) => [name, below(inner)],
  );
  const count = Math.max(1, ...members.map(([, values]) => values.length));
  return Array.from({ length: count }, (_, index) =>
    Object.fromEntries(members.map(([name, values]) => [name, values[index % values.length]])),
  );
}

/** Spoils each value of `holder` in turn, in place, and yields where and how. */
function* spoiled(holder, path = '') {
  for (const [key, value] of Object.entries(holder)) {
    const place = Array.isArray(holder) ? `${path}[]` : `${path}.${key}`;
    for (const spoiler of SPOILERS) {
      if (spoiler !== undefined) holder[key] = spoiler;
      else if (!Array.isArray(holder)) delete holder[key];
      yield `${place} ${JSON.stringify(spoiler)}`;
    }
    holder[key] = value;
    if (value && typeof value === 'object') yield* spoiled(value, place);
  }
}

for (const version of VERSIONS) {
  test(`the shapes of ${version} agree with its published schema`, needsData, () => {
    const published = JSON.parse(readFileSync(dataPath('mcp-schema', `${version}.json`), 'utf8'));
    const definitions = published.$defs ?? published.definitions;
    const ajv = new Ajv({
      strict: false,
      validateFormats: false,
      validateSchema: false,
      inlineRefs: false,
      code: { optimize: false },
    });
    ajv.addSchema({ ...published, $schema: undefined }, 'mcp');
    const pointer = `mcp#/${published.$defs ? '$defs' : 'definitions'}`;

    const parts = Object.entries(definitions).flatMap(([name, { properties: { method, params, id } = {} }]) => {
      // In the modern era these are parts of an input_required result, and no messages.
      if (!method?.const || (version >= '2025-11-25' && name.endsWith('Request') && !id)) return [];
      const result = RESULTS[method.const] ?? name.replace(/Request$/, 'Result');
      return [
        ['params', method.const, params, `${name}/properties/params`],
        ...(result === name ? [] : [['result', method.const, definitions[result], result]]),
      ];
    });
    if (definitions.InputRequiredResult)
      parts.push(['result', 'input_required', definitions.InputRequiredResult, 'InputRequiredResult']);
    if (definitions.CreateTaskResult) parts.push(['result', 'task', definitions.CreateTaskResult, 'CreateTaskResult']);

    const disagreements = new Set();
    let compared = 0;
    for (const [part, method, schema, place] of parts) {
      const [ours, theirs] = [shapeOf(version, part, method), ajv.getSchema(`${pointer}/${place}`)];
      assert.ok(ours, `${part} ${method} has no shape`);
      for (const text of examples(schema, definitions).map((example) => JSON.stringify(example))) {
        const example = JSON.parse(text);
        assert.ok(theirs(example) && ours.test(example), `${part} ${method}: ${text}`);
        for (const how of spoiled(example)) {
          compared++;
          const isAccepted = ours.test(example);
          if (isAccepted === theirs(example)) continue;
          const label = `${part} ${method} ${how}`;
          const isExplained = isAccepted
            ? LENIENT.some((pattern) => pattern.test(label))
            : STRICTER(version).test(label);
          if (!isExplained) disagreements.add(`${isAccepted ? 'lenient' : 'STRICT'}: ${label}`);
        }
      }
    }
    assert.deepEqual([...disagreements], []);
    assert.ok(compared > 4000, `${compared}`);
  });
}
