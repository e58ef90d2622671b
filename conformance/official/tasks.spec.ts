import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { startListening } from '../support/listening.ts';
import { assertPassed, runSuite } from './suite.ts';

const CHECKS = {
  'tasks-capability-negotiation': 5,
  'tasks-dispatch-and-envelope': 9,
  'tasks-lifecycle': 9,
  'tasks-mrtr-composition': 2,
  'tasks-mrtr-input': 4,
  'tasks-request-headers': 5,
  'tasks-request-state-removal': 3,
  'tasks-required-task-error': 3,
  'tasks-status-notifications': 0, // the suite skips it for every server
  'tasks-wire-fields': 4,
};

test('the official tasks scenarios, through plainwire serve', async (t) => {
  const [command, module] = ['../../dist/plainwire.js', 'tasks.js'].map((path) => join(import.meta.dirname, path));
  const { url, stop } = await startListening([command, 'serve', module, '--http']);
  t.after(stop);
  // The suite cannot select them as a group, and one run of everything is quicker than ten runs.
  const results = await runSuite('server', ['--url', url, '--requirements', '2026-07-28']);
  const scenarios = Object.keys(results).filter((name) => name.startsWith('tasks-'));
  assert.deepEqual(Object.fromEntries(scenarios.map((name) => [name, assertPassed(results, [name])])), CHECKS);
});
