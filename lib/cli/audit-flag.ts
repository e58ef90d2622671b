// The flag apart from the log's code, which the single file holds from the start and `serve` loads only when asked.
import { messageOf } from '../jsonrpc/errors.ts';
import type { Tap } from '../server/registry.ts';
import { CommandError, type Flags } from './command.ts';

export const AUDIT_FLAGS = {
  audit: { value: 'FILE', help: 'Append every message to FILE, less its secrets; refuse what cannot be logged' },
} as const satisfies Flags;

export function openAuditLog(auditLog: (path: string) => Tap, path: string): Tap {
  try {
    return auditLog(path);
  } catch (error) {
    throw new CommandError(`The audit log cannot be written: ${messageOf(error)}. Give --audit another file`);
  }
}
