import { messageOf } from '../../jsonrpc/errors.ts';
import { auditLog } from '../../transcript/audit.ts';
import { CommandError } from '../command.ts';
import { defineFeature } from './feature.ts';

export default defineFeature({
  flags: {
    audit: { value: 'FILE', help: 'Append every message to FILE, less its secrets; refuse what cannot be logged' },
  },

  apply({ audit = '' }, server) {
    try {
      server.tap(auditLog(audit));
    } catch (error) {
      throw new CommandError(`The audit log cannot be written: ${messageOf(error)}. Give --audit another file`);
    }
  },
});
