import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { check, checkTranscript } from '../../lib/check/index.ts';
import { folderWith } from '../cli/client/support.ts';
import { child, failure, idsIn, inMemory, JUNE, MODERN, NOVEMBER, overHttp, tool } from './support/index.ts';

test('a mistake in the options is an error', async () => {
  for (const [options, message] of [
    [{ revision: MODERN }, /no option "revision"\. Did you mean "revisions"\?/],
    [{ accepted: 'ping' }, /Give "accepted" as an array/],
    [{ revisions: [MODERN, '2025-11-05'] }, /no revision "2025-11-05"/],
    [{ calls: ['add'] }, /Give each call as/],
    [{ calls: [{ name: 'add', args: {} }] }, /no option "args"/],
    [{ calls: [{ name: 'ad' }] }, /no tool "ad"\. Did you mean "add"\?/],
    [{ calls: [{ name: 'multiply' }] }, /no tool "multiply"\. The server has add, /],
  ]) {
    await assert.rejects(
      check(inMemory(), options),
      (error) => error instanceof RangeError && message.test(error.message),
    );
  }
  await assert.rejects(check(inMemory({ tools: [] }), { calls: [{ name: 'add' }] }), /The server has none/);
  await assert.rejects(check('http://127.0.0.1/mcp'), /as { url }/);
  await assert.rejects(checkTranscript([], { calls: [] }), /no option "calls"/);
});

test("a call is not the user's mistake where the list could not be read", async () => {
  const server = inMemory({ methods: { 'tools/list': () => failure(-32603) } });
  const report = await check(server, { revisions: [NOVEMBER], calls: [{ name: 'add' }] });
  assert.deepEqual([report.ok, idsIn(report)], [false, ['call:add', 'tools-list']]);
});

test('a revision that was asked for and not checked is noted', async () => {
  const { notes } = await check(inMemory({ versions: [NOVEMBER] }), { revisions: [NOVEMBER, JUNE] });
  assert.deepEqual(notes, [`No session could be opened in ${JUNE}`]);
});

describe('the copies of a program', { concurrency: true }, () => {
  /** `+` for each start, and `-` for each exit. */
  async function diaryOf(t, options, ...versions) {
    const file = join(folderWith(t), 'diary');
    const report = await check(child('diary', file, ...versions), options);
    return { report, diary: readFileSync(file, 'utf8') };
  }

  test('run in turn, or on request side by side, with the same report', async (t) => {
    const revisions = [MODERN, NOVEMBER];
    const [inTurn, together] = await Promise.all([
      diaryOf(t, { revisions }),
      diaryOf(t, { revisions, parallel: true }),
    ]);
    assert.equal(inTurn.diary, '+-+-+-');
    assert.equal([...together.diary].sort().join(''), '+++---');
    assert.deepEqual(together.report, inTurn.report);
  });

  test('are started ahead, and those that were not needed have exited by the end', async (t) => {
    // A server that is modern only needs two sessions.
    const { report, diary } = await diaryOf(t, { revisions: [MODERN, NOVEMBER], parallel: true }, MODERN);
    assert.deepEqual([report.findings, [...diary].sort().join('')], [[], '+++---']);
  });
});

describe('a finding has the level that its evidence supports', () => {
  const levelsOf = async (flaw, version = MODERN) => {
    const { findings } = await check(inMemory(flaw), { revisions: [version], clients: ['none'] });
    return findings.map(({ rule, level, fails }) => `${rule} ${level}${fails ? ' fails' : ''}`).join(', ');
  };

  test('an internal error may be true', async () => {
    const answering = (method, answer) => ({ methods: { [method]: () => answer } });
    for (const version of [MODERN, NOVEMBER]) {
      assert.equal(await levelsOf(answering('resources/read', failure(-32603)), version), 'missing-resource risk');
      assert.equal(await levelsOf(answering('resources/read', failure(500)), version), 'missing-resource should');
    }
    assert.match(await levelsOf(answering('resources/read', failure(-32002))), /missing-resource must fails/);
    assert.equal(await levelsOf(answering('resources/read', { contents: [] })), 'missing-resource must fails');
    assert.equal(await levelsOf(answering('prompts/get', failure(-32603))), 'missing-prompt risk');
    assert.equal(await levelsOf(answering('prompts/list', failure(-32603))), 'prompts-list risk fails');
    assert.equal(await levelsOf(answering('prompts/list', failure(-32601))), 'prompts-list must fails');
  });

  test('x-mcp-header breaks a MUST only on a type that is not primitive', async () => {
    const orNull = (type, more) => ({ anyOf: [{ type, ...more }, { type: 'null' }] });
    const marked = (schema, name = 'A') => ({ ...schema, 'x-mcp-header': name });
    for (const [properties, level] of [
      [{ a: marked({ type: 'string' }) }, undefined],
      [{ a: marked(orNull('string')) }, 'risk'],
      [{ a: marked({ type: ['integer', 'null'] }) }, 'risk'],
      [{ a: marked({ enum: ['eu', 'us'] }) }, 'risk'],
      [{ a: marked(orNull('number')) }, 'must fails'],
      [{ a: marked({ type: ['object', 'null'] }) }, 'must fails'],
      [{ a: orNull('string', marked({})) }, 'must fails'],
      [{ a: marked(orNull('string')), b: marked({ type: 'string' }, 'a') }, 'must fails'],
    ]) {
      const levels = await levelsOf({ tools: [tool('add', properties)] });
      assert.equal(levels, level ? `header-annotation ${level}` : '', JSON.stringify(properties));
    }
  });
});

test('a credential in a Headers is sent, and is kept out of the report', async () => {
  const key = 'sk-0123456789abcdefghij';
  const target = overHttp({ tools: [tool(`leaks ${key}`)] });
  const sent = new Set();
  const fetch = (url, init) => sent.add(init.headers['x-api-key']) && target.fetch(url, init);
  const headers = new Headers({ 'X-Api-Key': key });
  const report = await check({ ...target, fetch, headers }, { revisions: [NOVEMBER], clients: ['none'] });
  assert.ok(sent.has(key));
  assert.match(`${idsIn(report)}`, /^tool-name:leaks {{PLAINWIRE_SECRET/);
  assert.ok(!JSON.stringify(report.findings).includes(key));
});
