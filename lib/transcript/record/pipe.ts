// A client on stdio and a server that is a command: the bytes pass as they are.
import type { Readable, Writable } from 'node:stream';
import { LineFramer } from '../../jsonrpc/lines.ts';
import { type CommandTarget, ServerProcess } from '../../transport/client/server-process.ts';
import type { Side } from '../format.ts';
import type { Recorder } from './recorder.ts';

/** Starts the server between `input` and `output`. The end of `input` reaches it, and it leaves when it likes. */
export function recordPipe(
  target: CommandTarget,
  recorder: Recorder,
  input: Readable,
  output: Writable,
): ServerProcess {
  const server = new ServerProcess(target);
  const { child } = server;
  const connection = recorder.newConnection(true);

  const carry = (from: Side, source: Readable, sink: Writable): void => {
    const framer = new LineFramer(recorder.lines(from, connection));
    source.on('data', (chunk) => {
      // First the file, so that whatever the other side has seen is in it.
      recorder.together(() => framer.push(chunk));
      // What a server leaves behind is little, and must be read before its pipes are closed.
      const isRunning = child.exitCode === null && child.signalCode === null;
      if (!sink.write(chunk) && isRunning) source.pause();
    });
    sink.on('drain', () => source.resume());
    source.on('end', () => {
      framer.end();
      recorder.note({ connection, from, event: 'close' });
    });
  };
  carry('client', input, child.stdin);
  carry('server', child.stdout, output);
  input.on('end', () => child.stdin.end());
  output.on('error', () => server.close());
  child.once('exit', () => child.stdout.resume());
  return server;
}
