import { PassThrough, Writable } from 'node:stream';
import type { Server } from '../../server/index.ts';
import { serveStdio } from '../../transport/stdio.ts';
import { claimStdout } from '../../transport/stdout.ts';

/**
 * Serves on stdin and stdout in a process that is not ours to end. Returns the way to stop and give stdin back.
 * Stdout is never given back, since the client may still be reading it.
 */
export function borrowStdio(server: Server, graceMs: number, onClientLeft: () => void): () => Promise<void> {
  const write = claimStdout();
  const input = process.stdin.pipe(new PassThrough());
  const output = new Writable({ decodeStrings: false, write: (text, _encoding, written) => void write(text, written) });
  // The callback of the write gets the same error, and ends the session.
  process.stdout.on('error', () => {});
  let stopped = false;
  const served = serveStdio(server, { streams: { input, output }, graceMs }).then(() => {
    if (!stopped) onClientLeft();
  });
  return () => {
    stopped = true;
    process.stdin.unpipe(input).pause();
    input.end();
    return served;
  };
}
