import assert from 'node:assert/strict';
import { check, textReport } from 'plainwire/check';
import server from './notes.js';

const report = await check(server, { strict: true, calls: [{ name: 'search', arguments: { query: 'memory' } }] });
assert.ok(report.ok, textReport(report));
console.log(report.revisions.join(' '));
