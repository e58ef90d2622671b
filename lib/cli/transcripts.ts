// What the commands that read or write a transcript share.
import { ConnectionError } from '../client/errors.ts';
import { printable } from '../text/printable.ts';
import { TranscriptError } from '../transcript/read.ts';
import { CommandError, EXIT_NO_CONNECTION } from './command.ts';

export function warn(warning: string): void {
  console.error(printable(warning));
}

export function onlyFile({ operands: [file, ...extra], rest }: { operands: string[]; rest: string[] }): string {
  if (file && extra.length + rest.length === 0) return file;
  throw new CommandError('Name one transcript. plainwire record makes one');
}

/** Throws `error` with the exit code that is its due. */
export function explain(error: unknown): never {
  if (error instanceof TranscriptError) throw new CommandError(error.message);
  throw error instanceof ConnectionError ? new CommandError(error.message, EXIT_NO_CONNECTION) : error;
}
