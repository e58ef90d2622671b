import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { checkSchema, compileSchema } from '../../lib/schema/index.ts';
import { dataPath, needsData } from '../support/data.ts';

function readFolder(folder) {
  const files = readdirSync(dataPath('json-schema', folder), { recursive: true }).filter((file) =>
    /\.json$/.test(file),
  );
  return files.map((file) => [
    file.replaceAll('\\', '/'),
    JSON.parse(readFileSync(dataPath('json-schema', folder, file), 'utf8')),
  ]);
}

for (const [folder, dialect, total] of [
  ['draft2020-12', '2020-12', 1299],
  ['draft7', 'draft-07', 927],
]) {
  test(`passes every required ${dialect} test of the JSON Schema Test Suite`, needsData, () => {
    const documents = Object.fromEntries(
      readFolder('remotes').map(([file, schema]) => [`http://localhost:1234/${file}`, schema]),
    );
    const wrong = [];
    let count = 0;
    for (const [file, groups] of readFolder(folder)) {
      for (const { description, schema, tests } of groups) {
        checkSchema(schema, { dialect, documents });
        const validator = compileSchema(schema, { dialect, documents });
        for (const { data, valid, description: name } of tests) {
          count++;
          const explained = validator.explain(data).length > 0;
          if (validator.test(data) !== valid || explained === valid) wrong.push(`${file}: ${description}: ${name}`);
        }
      }
    }
    assert.deepEqual(wrong, []);
    assert.equal(count, total);
  });
}
