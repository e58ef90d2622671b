import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../../jsonrpc/errors.ts';
import type { Server } from '../../server/server.ts';
import { CommandError, EXIT_FAILED } from '../command.ts';

/** The server that a module exports as its default. */
export async function loadServer(path: string): Promise<Server> {
  if (!existsSync(path)) throw new CommandError(`There is no file ${path}. Name a module that exports a server`);
  let exported: Partial<Server> | undefined;
  try {
    exported = (await import(pathToFileURL(path).href)).default;
  } catch (error) {
    // The stack is the author's own, and shows them where to look.
    throw new CommandError(
      `${path} failed to load: ${(error as Error | undefined)?.stack ?? messageOf(error)}`,
      EXIT_FAILED,
    );
  }
  if (typeof exported?.connect === 'function') return exported as Server;
  throw new CommandError(`${path} does not export a server. End it with: export default server`);
}
