import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import MiniSearch from 'minisearch';
import { dataPath, needsData } from '../../spec/support/data.ts';
import { inModules, inProcess } from './support.ts';

const GITHUB = inModules('@octokit/openapi/generated/api.github.com.json');
const needsApis = {
  skip: needsData.skip || (!existsSync(dataPath('search/apis')) && 'the test data has no search/apis'),
};
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));
const normal = (label) =>
  label
    .trim()
    .replace(/\s+/, ' ')
    .replace(/\{[^}]*\}/g, '{}')
    .replace(/#.*/, '');

function bm25(document) {
  const index = new MiniSearch({ fields: ['operationId', 'path', 'summary', 'description'] });
  for (const [path, item] of Object.entries(readJson(document).paths)) {
    for (const [method, operation] of Object.entries(item)) {
      if (operation.responses) index.add({ ...operation, path, id: `${method.toUpperCase()} ${path}` });
    }
  }
  return (query) => index.search(query).map(({ id }) => id);
}

function ours(document) {
  const { search } = inProcess({ document });
  return async (query) =>
    (await search(query, { limit: 10 })).operations.map(({ method, path }) => `${method} ${path}`);
}

/** The mean of each of `measures` over the queries of all `sets`, in percent, for us and for BM25. */
async function score(t, sets, measures) {
  const count = sets.flatMap(({ queries }) => queries).length;
  const scores = {};
  for (const engine of [ours, bm25]) {
    const sums = measures.map(() => 0);
    for (const { document, queries } of sets) {
      const search = engine(document);
      for (const [query, ...labels] of queries) {
        const hits = (await search(query)).slice(0, 10).map(normal);
        for (const [at, measure] of measures.entries()) sums[at] += measure(hits, labels.map(normal));
      }
    }
    scores[engine.name] = sums.map((sum) => Math.round((100 * sum) / count));
  }
  t.diagnostic(`${count} queries: ${JSON.stringify(scores)}`);
  return scores;
}

const within = (top) => (hits, labels) => Number(hits.slice(0, top).some((hit) => labels.includes(hit)));
const recall = (hits, labels) => labels.filter((label) => hits.includes(label)).length / labels.length;

async function assertRanks(t, sets) {
  const { ours, bm25 } = await score(t, sets, [within(1), within(5)]);
  assert.ok(ours[0] >= 70 && ours[1] >= 90 && ours[0] > bm25[0] && ours[1] > bm25[1]);
}

function setsIn(file) {
  const [, ...sections] = readFileSync(join(import.meta.dirname, 'queries', file), 'utf8').split(/^\[/m);
  return sections.map((section) => {
    const [heading, ...lines] = section.trim().split('\n');
    const document = heading === 'github]' ? GITHUB : dataPath('search/apis', heading.replace(']', '.json'));
    return { document, queries: lines.map((line) => line.split(' | ')) };
  });
}

test('GitHub, held out: first for 70% and in the top five for 90%', (t) => assertRanks(t, setsIn('github.txt')));
test('six other APIs', needsApis, (t) => assertRanks(t, setsIn('development.txt')));
test('seven more, held out', needsApis, (t) => assertRanks(t, setsIn('held-out.txt')));

test('GitHub, the reference queries', needsData, (t) => {
  const queries = readJson(dataPath('search/github-queries.json')).map(({ query, anyOf }) => [query, ...anyOf]);
  return assertRanks(t, [{ document: GITHUB, queries }]);
});

test('TMDB: recall at 10 beats BM25', needsData, async (t) => {
  const queries = readJson(dataPath('search/tmdb-queries.json')).map(({ query, solution }) => [query, ...solution]);
  const { ours, bm25 } = await score(t, [{ document: dataPath('search/tmdb-openapi.json'), queries }], [recall]);
  assert.ok(ours[0] > bm25[0]);
});
