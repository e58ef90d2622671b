import { fileURLToPath, pathToFileURL } from 'node:url';
import { messageOf } from '../jsonrpc/errors.ts';
import type { Tap } from '../server/registry.ts';
import { Redactor } from './redact.ts';
import { TranscriptWriter } from './writer.ts';

/**
 * A tap, for `server.tap`, that appends every message to a transcript that only its owner can read.
 * A request that cannot be logged is refused. Throws where the file cannot be opened or written.
 */
export function auditLog(path: string): Tap {
  const redactor = new Redactor();
  redactor.learn(process.env);
  // Not with node:path, which would be one more module for a reviewer of the single file.
  const absolute = fileURLToPath(pathToFileURL(path));
  const open = () => new TranscriptWriter(absolute, 'append', { source: 'audit' }, redactor);
  let writer = open();
  let checkedAt = 0;
  // With the process id, since several servers may share a log.
  const names = new WeakMap<object, string>();
  let connections = 0;
  let failing = false;

  return ({ from, text, connection, caller }) => {
    if (!names.has(connection)) names.set(connection, `${process.pid}.${++connections}`);
    try {
      // Once a millisecond at most, since it is a system call.
      if (checkedAt !== Date.now() && writer.isLost) {
        const lost = writer;
        writer = open();
        lost.close();
      }
      checkedAt = Date.now();
      writer.write({ connection: names.get(connection), caller: caller?.id, from }, text, from === 'server');
      failing = false;
    } catch (error) {
      if (!failing) console.error(`Requests are refused until ${path} can be written: ${messageOf(error)}`);
      failing = true;
      throw new Error('The request was not run, since the audit log cannot be written. Tell whoever runs the server');
    }
  };
}
