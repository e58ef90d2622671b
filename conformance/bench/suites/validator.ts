import assert from 'node:assert/strict';
import { Validator } from '@cfworker/json-schema';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { compileSchema } from 'plainwire/schema';
import { peer, race, runsPerSecond, wantsRow, withGoal } from '../harness/index.ts';
import type { Row } from '../row.ts';

const object = (properties, rest = {}) => ({ type: 'object', properties, required: Object.keys(properties), ...rest });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const records = object({
  items: {
    type: 'array',
    items: object({
      id: { type: 'integer' },
      name: { type: 'string' },
      price: { type: 'number' },
      active: { type: 'boolean' },
      note: { type: 'string' },
    }),
  },
});
const recordsOf = (count) => ({
  items: times(count, (id) => ({ id, name: `item ${id}`, price: id + 0.5, active: id % 2 === 0, note: 'in stock' })),
});

const form = object(
  {
    title: { type: 'string', minLength: 1, maxLength: 200 },
    slug: { type: 'string', pattern: '^[a-z0-9-]+$' },
    state: { enum: ['open', 'closed', 'draft'] },
    page: { type: 'integer', minimum: 1, maximum: 100 },
    labels: { type: 'array', items: { type: 'string' }, maxItems: 10, uniqueItems: true },
    assignee: { anyOf: [{ type: 'string' }, { type: 'null' }] },
  },
  { additionalProperties: false },
);
const filledForm = { title: 'Fix it', slug: 'fix-it', state: 'open', page: 3, labels: ['a', 'b', 'c'], assignee: null };

const branch = (op) => object({ op: { const: op }, left: { $ref: '#' }, right: { $ref: '#' } });
const expression = { oneOf: [{ type: 'number' }, branch('add'), branch('sub'), branch('mul')] };
const tree = (depth) =>
  depth === 0 ? 1 : { op: ['add', 'sub', 'mul'][depth % 3], left: tree(depth - 1), right: tree(depth - 1) };

// Each case has a value that fits and one that does not.
const cases = [
  ['two numbers', object({ a: { type: 'number' }, b: { type: 'number' } }), { a: 1, b: 2.5 }, { a: 1 }],
  ['a form with constraints', form, filledForm, { ...filledForm, page: 0 }],
  ...[20, 2000, 20_000].map((count) => [
    `${count.toLocaleString('en')} records`,
    records,
    recordsOf(count),
    { items: [...recordsOf(count).items, {}] },
  ]),
  ['a recursive union, 127 nodes', expression, tree(6), { ...tree(6), right: 'x' }],
];

const ajv = new Ajv2020({ strict: false });
const compilers = {
  plainwire: (schema) => compileSchema(schema).test,
  [peer('ajv')]: (schema) => ajv.compile(schema),
  [peer('@cfworker/json-schema')]: (schema) => {
    const validator = new Validator(schema, '2020-12');
    return (value) => validator.validate(value).valid;
  },
};

const raceAll = (prepare) =>
  race(
    Object.fromEntries(
      Object.entries(compilers).map(([name, compile]) => {
        const job = prepare(compile);
        return [name, () => runsPerSecond(job, 0.25)];
      }),
    ),
  );

export default async function* validator(): AsyncIterable<Row> {
  for (const [name, schema, good, bad] of cases) {
    const work = `Validate ${name}`;
    if (!wantsRow(work)) continue;
    const value = JSON.parse(JSON.stringify(good));
    const results = await raceAll((compile) => {
      const test = compile(structuredClone(schema));
      assert.equal(test(bad), false);
      return () => test(value) || assert.fail(`${work}: a good value was refused`);
    });
    const goal = Math.max(2 * results[peer('@cfworker/json-schema')], results[peer('ajv')] / 3);
    const rule = '2× @cfworker/json-schema and a third of Ajv';
    yield { work, unit: 'values/s', better: 'higher', results, goal: { value: goal, rule } };
  }

  const work = 'Compile a schema and validate once';
  if (!wantsRow(work)) return;
  const text = JSON.stringify(form);
  const results = await raceAll((compile) => () => assert.ok(compile(JSON.parse(text))(filledForm)));
  yield withGoal({ work, unit: 'schemas/s', better: 'higher', results }, 2);
}
