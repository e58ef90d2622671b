import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import { startListening } from '../../support/listening.ts';
import { interleave, medians, peer, plainwireCommand, runToEnd, wantsRow, withGoal } from '../harness/index.ts';
import { options } from '../harness/options.ts';
import type { Row } from '../row.ts';

const driver = join(import.meta.dirname, '../clients/drive.js');
const server = join(import.meta.dirname, '../servers/plainwire.js');
const inspector = join(import.meta.dirname, '../../node_modules/@modelcontextprotocol/inspector/cli/build');

const ROWS = {
  'Client, stdio, one call at a time': {},
  'Client, stdio, 64 in flight': { inFlight: 64 },
  'Client, stdio, 64 in flight, 2026-07-28': { inFlight: 64, modern: true },
  'Client, HTTP, 16 in flight': { http: true, inFlight: 16 },
  'Client, HTTP, 16 in flight, 2026-07-28': { http: true, inFlight: 16, modern: true },
  'Client, stdio, echo of 500 kB': { work: 'echo', size: 5e5, modern: true },
  'Client, stdio, echo of 5 MB': { work: 'echo', size: 5e6, modern: true },
  'Client, HTTP, list of 500 tools': { http: true, work: 'list', size: 500, modern: true },
  'Client, HTTP, list of 5,000 tools': { http: true, work: 'list', size: 5000, modern: true },
};

/** Each client runs in a process of its own, against the same server. */
async function callRate({ http = false, modern = false, work = 'add', size = 0, inFlight = 1 }) {
  const args = [server, http ? 'http' : 'stdio', work === 'list' ? 'tools' : 'calls', String(size)];
  const listening = http ? await startListening(args) : undefined;
  const settings = { url: listening?.url, args, modern, work, size, inFlight, seconds: Number(options.seconds) };
  const libraries = {
    plainwire: 'plainwire',
    // Only these are bound by system calls and by JSON itself.
    ...(inFlight === 1 && { floor: 'floor' }),
    ...(!modern && { [peer('@modelcontextprotocol/sdk', 'SDK')]: 'sdk-1' }),
    [peer('@modelcontextprotocol/client', 'SDK')]: 'sdk-2',
  };
  const measure = async (library: string) => (await runToEnd([driver, library, JSON.stringify(settings)])).stdout;
  return medians(await interleave(libraries, measure).finally(listening?.stop));
}

async function commandTime() {
  const target = [process.execPath, server, 'stdio', 'calls'];
  const call = ['--method', 'tools/call', '--tool-name', 'echo', '--tool-arg', 'text=there-and-back'];
  const commands = {
    plainwire: [plainwireCommand, 'call', 'echo', 'text=there-and-back', '--', ...target],
    [peer('@modelcontextprotocol/inspector', 'Inspector')]: [join(inspector, 'cli.js'), '--cli', ...target, ...call],
  };
  const measure = async (args: string[]) => {
    const { stdout, ms } = await runToEnd(args, { env: { PATH: dirname(process.execPath) } });
    assert.match(stdout, /there-and-back/);
    return ms;
  };
  return medians(await interleave(commands, measure, 7));
}

export default async function* client(): AsyncIterable<Row> {
  for (const [work, settings] of Object.entries(ROWS)) {
    if (wantsRow(work))
      yield withGoal({ work, unit: 'calls/s', better: 'higher', results: await callRate(settings) }, 2);
  }
  const work = '`plainwire call`, from start to exit';
  if (wantsRow(work)) yield withGoal({ work, unit: 'ms', better: 'lower', results: await commandTime() }, 2);
}
