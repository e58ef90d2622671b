// Runs the official MCP conformance suite, at the version pinned in ../package.json, and reads back its checks.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { nodeBinary } from '../support/node.ts';

const suite = join(import.meta.dirname, '../node_modules/@modelcontextprotocol/conformance');

/** The scenarios that a revision requires of a `'server'` or a `'client'`. */
export const requiredScenarios = (revision, role) =>
  parse(readFileSync(join(suite, `requirements/${revision}.yaml`), 'utf8'))[role];

/**
 * Runs `conformance server|client ...args` and gives what each scenario left, by its name:
 * `{ checks, stderr }`, where `stderr` is the client's. The exit code is ignored, since the checks say more.
 */
export async function runSuite(role, args) {
  const results = mkdtempSync(join(tmpdir(), 'plainwire-conformance-'));
  const node = Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : nodeBinary(22);
  const command = [join(suite, 'dist/index.js'), role, ...args, '--output-dir', results];
  try {
    const output = await new Promise((resolve) =>
      execFile(node, command, { maxBuffer: 2 ** 26 }, (_error, stdout, stderr) => resolve(stdout + stderr)),
    );
    const files = readdirSync(results, { recursive: true }).filter((file) => file.endsWith('checks.json'));
    assert.ok(files.length > 0, `The suite ran no scenario:\n${output}`);
    return Object.fromEntries(
      files.map((file) => {
        const read = (name) => readFileSync(join(results, dirname(file), name), 'utf8');
        const folder = role === 'server' ? dirname(file).slice('server-'.length) : dirname(file);
        const scenario = folder.replace(/-\d{4}-\d\d-\d\dT.*$/, '');
        return [
          scenario,
          { checks: JSON.parse(read('checks.json')), stderr: role === 'client' ? read('stderr.txt') : '' },
        ];
      }),
    );
  } finally {
    rmSync(results, { recursive: true });
  }
}

/**
 * Asserts that each scenario ran with no failure and no warning, and returns how many checks succeeded in all.
 * Assert that count too: a scenario that was given nothing to check also passes.
 */
export function assertPassed(results, scenarios) {
  let successes = 0;
  const faults = [];
  for (const scenario of scenarios) {
    assert.ok(results[scenario], `${scenario} did not run`);
    const { checks, stderr } = results[scenario];
    successes += checks.filter(({ status }) => status === 'SUCCESS').length;
    for (const { id, status, errorMessage, description } of checks) {
      if (status !== 'FAILURE' && status !== 'WARNING') continue;
      faults.push(`${scenario}: ${status} in ${id}: ${errorMessage ?? description}\n${stderr}`);
    }
  }
  assert.ok(faults.length === 0, faults.join(''));
  return successes;
}
