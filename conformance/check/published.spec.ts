// The table in docs/check.md, each failure of which has been read against the specification. A new one here is either
// a new fault in that server or a false accusation, and needs reading before it goes into the table.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { check } from 'plainwire/check';
import { announcedUrl } from '../support/listening.ts';
import { inRepository, PUBLISHED } from './servers.ts';

const rows = readFileSync(inRepository('docs/check.md'), 'utf8').split('\n');
const python = process.env.PLAINWIRE_PYTHON;

describe('published servers', { concurrency: 2 }, () => {
  for (const [name, args] of Object.entries(PUBLISHED)) {
    const command = name.startsWith('Python') ? python : process.execPath;
    test(name, { skip: !command && 'set PLAINWIRE_PYTHON to a Python that has the package mcp' }, async (t) => {
      let target = { command, args };
      if (name.endsWith('HTTP')) {
        const child = spawn(command, args);
        t.after(() => child.kill('SIGKILL'));
        target = { url: await announcedUrl(child) };
      }
      const { revisions, findings } = await check(target, { timeout: 60_000, clients: ['none'] });
      const cell = (fails) =>
        [...new Set(findings.filter((one) => one.fails === fails).map(({ rule }) => `\`${rule}\``))].sort().join(', ');
      const row = `| ${name} | ${revisions.length} | ${cell(true)} | ${cell(false)} |`.replaceAll('  ', ' ');
      assert.equal(
        row,
        rows.find((line) => line.startsWith(`| ${name} |`)),
      );
    });
  }
});
