// Drives the Inspector's command line, which makes a new connection for each request.
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

const REQUESTS = [
  'tools/list',
  'tools/call --tool-name echo --tool-arg text=hello',
  'tools/call --tool-name fail',
  'resources/read --uri corpus://weather/Lisbon',
  'prompts/get --prompt-name visit --prompt-args city=Oslo',
  'logging/setLevel --log-level debug',
];

export const scenesOf = () => ['tour'];

export async function drive({ folder, module, scratch }, { url, command, args }) {
  const cli = join(folder, 'node_modules', module, 'cli/build/index.js');
  // A script holds the command, since the Inspector would take the recorder's options for its own.
  const script = join(scratch, 'server.sh');
  if (!url) writeFileSync(script, `exec ${[command, ...args].map((word) => JSON.stringify(word)).join(' ')}\n`);
  const server = url ? [url] : ['sh', script];
  for (const request of REQUESTS) {
    await promisify(execFile)(process.execPath, [cli, ...server, '--method', ...request.split(' ')]);
  }
}
