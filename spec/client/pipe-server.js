// A legacy server on stdio, with the bad habits that its arguments name.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const has = (habit) => process.argv.includes(habit);
const write = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const never = () => new Promise(() => {});

if (has('stubborn')) {
  process.on('SIGTERM', () => {});
  setInterval(() => {}, 1000);
}

const TOOLS = {
  about: () => JSON.stringify({ pid: process.pid, cwd: process.cwd(), env: process.env, args: process.argv.slice(2) }),
  long: ({ length }) => 'x'.repeat(length),
  hang() {
    console.error('hanging');
    return never();
  },
  junk() {
    process.stdout.write('restarting\n\n{"level":"info"}\n');
    process.stdout.write(Buffer.from([0xff, 10]));
    return 'survived';
  },
  die() {
    process.stderr.write(`${'early '.repeat(2000)}\nout of memory\n`, () => process.exit(7));
    return never();
  },
  fork: () => String(spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'inherit' }).pid),
  flood() {
    lines.pause();
    setInterval(() => write({ id: 'x'.repeat(50_000), method: 'ping' }), 1);
    return never();
  },
};

const lines = createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  if (method === 'initialize') write({ id, result: { protocolVersion: '2025-06-18', capabilities: {} } });
  else if (method === 'tools/call') {
    write({ id, result: { content: [{ type: 'text', text: await TOOLS[params.name](params.arguments) }] } });
  } else if (has('fragile')) process.exit(1);
  else write({ id, error: { code: -32601, message: 'Method not found' } });
});
lines.on('close', () => has('stubborn') || process.exit());
