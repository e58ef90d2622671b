import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dump, load } from 'js-yaml';
import { parseYaml } from 'plainwire/yaml';
import { parse } from 'yaml';
import { peer, race, runsPerSecond, wantsRow, withGoal } from '../harness/index.ts';
import type { Suite } from '../row.ts';

const readers = { plainwire: parseYaml, [peer('js-yaml')]: load, [peer('yaml')]: parse };

/** The first paths and components of GitHub's API description that come to `megabytes` of YAML. */
function apiDocument(megabytes: number) {
  const file = new URL('../../node_modules/@octokit/openapi/generated/api.github.com.json', import.meta.url);
  const { paths, components } = JSON.parse(readFileSync(file, 'utf8'));
  const value = {};
  let text = '';
  for (const [key, item] of Object.entries({ ...paths, ...components.schemas, ...components.examples })) {
    value[key] = item;
    text += dump({ [key]: item });
    if (text.length >= megabytes * 1e6) return { value, text };
  }
  throw new Error(`The description has only ${text.length} characters`);
}

function cpuMs(read: (text: string) => unknown, { text, value }) {
  const before = process.cpuUsage();
  const result = read(text);
  const { user, system } = process.cpuUsage(before);
  assert.deepEqual(result, value);
  return (user + system) / 1000;
}

const contenders = (measure) =>
  Object.fromEntries(Object.entries(readers).map(([name, read]) => [name, () => measure(read)]));

const suite: Suite = async function* () {
  const small = 'YAML, a frontmatter of 8 lines';
  if (wantsRow(small)) {
    const text = `name: release-notes
description: Write release notes from the commits since the last tag. Use when asked for a changelog.
keywords: [git, changelog, "release notes"]
timeout_ms: 5000
arguments:
  - name: since
    description: 'The tag to start from'
    required: true
`;
    const rate = (read) => runsPerSecond(() => assert.equal(read(text).arguments[0].required, true));
    yield withGoal({ work: small, unit: 'documents/s', better: 'higher', results: await race(contenders(rate)) }, 2);
  }
  for (const megabytes of [0.5, 5]) {
    const work = `YAML, ${megabytes} MB of GitHub's API`;
    if (!wantsRow(work)) continue;
    const document = apiDocument(megabytes);
    const results = await race(contenders((read) => cpuMs(read, document)));
    yield withGoal({ work, unit: 'CPU ms', better: 'lower', results }, 2);
  }
};

export default suite;
