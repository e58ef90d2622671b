import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'yaml';
import { startApi } from '../../spec/sources/openapi/support.ts';
import { inModules, inProcess } from './support.ts';

const folder = inModules('@readme/oas-examples');
const files = readdirSync(folder, { recursive: true }).filter((file) => /^\d.*\.(json|yaml)$/.test(file));
const METHOD = /^(get|put|post|delete|options|head|patch|trace)$/;

/** Read by another parser, and with no code of ours. */
function operationsIn(file) {
  const root = (file.endsWith('json') ? JSON.parse : parse)(readFileSync(file, 'utf8'));
  const follow = (item) =>
    item.$ref
      ?.split('/')
      .slice(1)
      .reduce((node, key) => node[key.replaceAll('~1', '/')], root) ?? item;
  return Object.entries(root.paths ?? {}).flatMap(([path, item]) =>
    Object.keys(follow(item))
      .filter((key) => METHOD.test(key))
      .map((method) => ({ method, path })),
  );
}

test('every document of @readme/oas-examples loads, and each operation is described and is called or says what it lacks', async (t) => {
  const api = await startApi(t);
  let count = 0;
  for (const file of files) {
    const document = join(folder, file);
    const { tool } = inProcess({ document, baseUrl: api.origin });
    const operations = operationsIn(document);
    const { operationCount, warnings, text } = await tool('api_refetch_spec');
    assert.deepEqual([operationCount, warnings], [operations.length, undefined], `${file} ${text}`);
    for (const name of operations) {
      const described = await tool('api_describe', name);
      assert.ok(
        described.ok && described.text.length < 31_000 && !described.text.includes('leads nowhere'),
        `${file} ${described.text}`,
      );
      const { status, error } = await tool('api_execute', name);
      assert.ok(
        status === 200 || /^Invalid input: .*required but missing/.test(error),
        `${file} ${name.path} ${error}`,
      );
      count++;
    }
  }
  t.diagnostic(`${files.length} documents, ${count} operations, ${api.seen.length} calls sent`);
  assert.ok(files.length > 100 && count > 1000);
});
