// The time that a client waits for a step, against the time that Haibun's executor takes to run it with no MCP.
import assert from 'node:assert/strict';
import { HOSTS, seen, workspace } from '../../haibun/support/hosts.ts';
import { EXECUTOR, haibunRun, remote, serveCommand, TOKEN } from '../../haibun/support/running.ts';
import { announcedUrl } from '../../support/listening.ts';
import { Child, race, runToEnd, Served, wantsRow } from '../harness/index.ts';
import type { Row, Suite } from '../row.ts';

/** V8 optimises code by how often it has run, and the direct run makes about as many. */
const WARM_UP_CALLS = 3000;
const LOGGING = { HAIBUN_LOG_LEVEL: 'log' };
const folderOf = (host, feature = '') => workspace(host, { feature, steppers: ['./timer'] });

const WAYS = {
  stdio: (host) => Served.start(serveCommand('tests'), { cwd: folderOf(host), env: LOGGING }),
  HTTP: (host) =>
    Served.start([...serveCommand('tests'), '--http', '--port', '0'], {
      cwd: folderOf(host),
      env: { ...LOGGING, PLAINWIRE_TOKEN: TOKEN },
      transport: 'http',
      headers: `Authorization: Bearer ${TOKEN}\r\n`,
      revision: '2026-07-28',
    }),
  async 'stdio and a remote executor'(host) {
    const cwd = folderOf(host, `enable remote executor\n${host.wait}`);
    const executor = new Child(haibunRun(host), { cwd, env: EXECUTOR });
    const { port } = await announcedUrl(executor.process);
    const served = await Served.start(serveCommand('tests'), { cwd, env: remote(port) });
    served.child.closed.then(() => executor.stop());
    return served;
  },
};

async function row(work: string, host, way: string, length: number): Promise<Row> {
  const text = 'x'.repeat(length);
  const call = {
    method: 'tools/call',
    params: { name: 'Timer-measure', arguments: { text } },
    check: ({ content }) => assert.equal(seen(JSON.parse(content[0].text)), length),
  };
  // The value comes from a variable, or the direct run would log it once more, in its sentence.
  const cwd = folderOf(host, `set "text" to "${text}"\nmeasure \`text\`\ntime that step`);
  const served = await WAYS[way](host);
  for (let calls = 0; calls < WARM_UP_CALLS; ) calls += (await served.load({ calls: [call] }, 0.5)).count;
  const results = await race({
    plainwire: async () => (await served.load({ calls: [call] }, 0.5)).p50,
    floor: async () => Number(/median (\S+) ms/.exec((await runToEnd(haibunRun(host), { cwd })).stderr)[1]),
  });
  await served.stop();
  return { work, unit: 'ms', better: 'lower', results, goal: { value: results.floor + 1, rule: 'direct + 1 ms' } };
}

const suite: Suite = async function* () {
  const newest = HOSTS.at(-1);
  const cases = [
    ...HOSTS.map((host) => [host, 'stdio', 20]),
    [newest, 'stdio', 20_000],
    [newest, 'HTTP', 20],
    [newest, 'stdio and a remote executor', 20],
  ];
  for (const [host, way, length] of cases) {
    const work = `Haibun ${host.version}, a step with ${length.toLocaleString('en')} characters, over ${way}`;
    if (wantsRow(work)) yield row(work, host, way, length);
  }
};

export default suite;
