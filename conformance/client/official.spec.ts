import assert from 'node:assert/strict';
import { join } from 'node:path';
import { it } from 'node:test';
import { assertPassed, requiredScenarios, runSuite } from '../official/suite.ts';

const command = ['--command', `${process.execPath} ${join(import.meta.dirname, 'fixture.js')}`, '--timeout', '90000'];
const run = (...args) => runSuite('client', [...command, ...args]);

/** How many checks succeeded in each scenario that a revision requires, other than auth. */
function counts(results, revision) {
  const scenarios = requiredScenarios(revision, 'client').filter((name) => !name.startsWith('auth/'));
  // The suite also passes a client that crashes.
  for (const name of scenarios) assert.equal(results[name].stderr, '', name);
  return Object.fromEntries(scenarios.map((name) => [name, assertPassed(results, [name])]));
}

it('the client passes the scenarios that 2026-07-28 requires', async () => {
  const results = await run('--requirements', '2026-07-28');
  assert.deepEqual(counts(results, '2026-07-28'), {
    tools_call: 2,
    'request-metadata': 8,
    'sep-2322-client-request-state': 5,
    'http-standard-headers': 9,
    'http-custom-headers': 18,
    'http-invalid-tool-headers': 12,
    'json-schema-ref-no-deref': 1,
  });
  assert.ok(assertPassed(results, ['json-schema-2020-12-preservation']) > 0);
});

it('the client passes the scenarios that 2025-11-25 requires', async () => {
  const results = await run('--suite', 'core', '--spec-version', '2025-11-25');
  assert.deepEqual(counts(results, '2025-11-25'), {
    initialize: 1,
    tools_call: 2,
    'elicitation-sep1034-client-defaults': 5,
    'sse-retry': 3,
  });
});
