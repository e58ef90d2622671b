import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { startListening } from '../support/listening.ts';
import { assertPassed, requiredScenarios, runSuite } from './suite.ts';

const EXPECTED = {
  '2026-07-28': {
    scenarios: 37,
    checks: 120,
    unscored: { 'json-schema-2020-12': 8, 'http-header-validation': 14, 'http-custom-header-server-validation': 10 },
  },
  '2025-11-25': {
    scenarios: 30,
    checks: 69, // one more applies only to servers that answer every POST with an event stream
    unscored: { 'json-schema-2020-12': 8, 'server-session-lifecycle': 3, 'server-sse-polling': 2 },
  },
};

for (const [revision, { scenarios, checks, unscored }] of Object.entries(EXPECTED)) {
  test(`the official server scenarios of ${revision}`, async (t) => {
    const { url, stop } = await startListening(['--import', 'tsx', join(import.meta.dirname, 'server.ts')]);
    t.after(stop);
    const results = await runSuite('server', ['--url', url, '--requirements', revision]);

    await t.test(`all ${scenarios} required ones pass, with ${checks} checks`, () => {
      const required = requiredScenarios(revision, 'server');
      assert.equal(required.length, scenarios);
      assert.equal(assertPassed(results, required), checks);
    });
    for (const [scenario, count] of Object.entries(unscored)) {
      await t.test(`${scenario}, which is not scored, passes`, () => {
        assert.equal(assertPassed(results, [scenario]), count);
      });
    }
  });
}
