import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { atom, skill, write } from '../../../spec/sources/folders/support.ts';
import { plainwireCommand, race, raceServers, runToEnd, Served, wantsRow } from '../harness/index.ts';
import type { Row, Suite } from '../row.ts';

const PROSE = 'Some lines of instructions, as long as a short real file has.\n'.repeat(30);
const SCHEMAS = (verb: string) =>
  `input: {schema: schemas/${verb}-in.json}\noutput: {schema: schemas/${verb}-out.json}`;

/** `count` atoms, each with two schemas of its own that share a fragment, and `count` skills of two files. */
function writeKit(root: string, count: number) {
  const titled = { type: 'object', required: ['title'], properties: { title: { type: 'string', minLength: 1 } } };
  write(root, {
    '_schemas/fragments/titled.json': titled,
    'bin/crate0': '#!/bin/sh\nexec cat',
    'prompts/p.md': `---\narguments: [a]\n---\n{{a}}${PROSE}`,
  });
  for (let n = 0; n < count; n++) {
    const [crate, verb] = [`crate${Math.floor(n / 10)}`, `verb${n}`];
    const schema = {
      allOf: [{ $ref: '../../../../_schemas/fragments/titled.json' }],
      properties: { [`id${n}`]: { type: 'integer' }, priority: { enum: ['high', 'low'] } },
    };
    write(root, {
      [`crates/${crate}/atoms/${verb}.md`]: atom(`${crate}::${verb}`, SCHEMAS(verb), `Does job ${n}.\n\n${PROSE}`),
      [`crates/${crate}/atoms/schemas/${verb}-in.json`]: schema,
      [`crates/${crate}/atoms/schemas/${verb}-out.json`]: schema,
      [`skills/skill-${n}/SKILL.md`]: skill(`skill-${n}`, `Use it for job ${n}.`, PROSE),
      [`skills/skill-${n}/notes.md`]: PROSE,
    });
  }
}

const command = (root: string) => [
  plainwireCommand,
  'serve',
  ...['--atoms', join(root, 'crates'), '--bin-dir', join(root, 'bin')],
  ...['--skills', join(root, 'skills'), '--prompts', join(root, 'prompts')],
];

async function msToList(root: string, count: number) {
  const served = await Served.start(command(root));
  for (const kind of ['tools', 'resources']) {
    await served.call({ method: `${kind}/list`, check: (result) => assert.equal(result[kind].length, count) });
  }
  const ms = performance.now() - served.child.startedAt;
  await served.stop();
  return ms;
}

/** The time that a client waits for a call, against that of starting the same program from a bare script. */
async function callRow(work: string, root: string): Promise<Row> {
  const env = { PATH: process.env.PATH };
  const runs = 100;
  const args = { title: 'Fix it', priority: 'high' };
  const call = {
    method: 'tools/call',
    params: { name: 'crate0__verb0', arguments: args },
    check: ({ structuredContent }) => assert.deepEqual(structuredContent, args),
  };
  const served = await Served.start(command(root), { env });
  const bare = [join(import.meta.dirname, '../servers/bare-spawn.js'), join(root, 'bin/crate0'), JSON.stringify(args)];
  const contenders = {
    plainwire: async () => (await served.load({ calls: [call] }, 0.3)).p50,
    floor: async () => Number((await runToEnd([...bare, String(runs)], { env })).stdout),
  };
  // The gap is no wider than a shared machine's noise, so it takes many short rounds.
  const results = await race(contenders, 11);
  await served.stop();
  return { work, unit: 'ms', better: 'lower', results, goal: { value: results.floor * 1.2, rule: '1.2× bare spawn' } };
}

const READS = {
  'folders, reading a skill': {
    method: 'resources/read',
    params: { uri: 'skill://skill-0/SKILL.md' },
    check: ({ contents }) => assert.ok(contents[0].text.includes(PROSE)),
  },
  'folders, getting a prompt': {
    method: 'prompts/get',
    params: { name: 'p', arguments: { a: 'Read: ' } },
    check: ({ messages }) => assert.equal(messages[0].content.text, `Read: ${PROSE.trim()}`),
  },
};

const suite: Suite = async function* () {
  const home = mkdtempSync(join(tmpdir(), 'plainwire-bench-'));
  const kit = async (count: number) => {
    const root = join(home, String(count));
    if (existsSync(root)) return root;
    writeKit(root, count);
    // A file under two seconds old is read a second time, in case its clock hid a write.
    await setTimeout(2000);
    return root;
  };
  try {
    let thousand: number | undefined;
    for (const count of [10, 1000, 10_000]) {
      const work = `folders, start to lists of ${count.toLocaleString('en')} atoms and as many skills`;
      if (!wantsRow(work)) continue;
      const root = await kit(count);
      const results = await race({ plainwire: () => msToList(root, count) }, count > 1000 ? 3 : 7);
      const linear = thousand && { value: thousand * 10, rule: '10× the time for 1,000' };
      if (count === 1000) thousand = results.plainwire;
      const goal = count === 1000 ? { value: 500, rule: 'half a second' } : linear;
      yield { work, unit: 'ms', better: 'lower', results, goal };
    }
    const calling = "folders, an atom's call";
    if (wantsRow(calling)) yield callRow(calling, await kit(10));
    for (const [work, call] of Object.entries(READS)) {
      if (wantsRow(work)) yield raceServers(work, { plainwire: command(await kit(10)) }, { calls: [call] });
    }
  } finally {
    rmSync(home, { recursive: true });
  }
};

export default suite;
