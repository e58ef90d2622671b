#!/usr/bin/env node
// The auditable binary: the engine, stdio and the audit log, with no network code.
import { runIfMain } from '../lib/cli/stdio-only.ts';

export * from '../lib/server/index.ts';
export { serveStdio } from '../lib/transport/stdio.ts';

runIfMain(import.meta.url);
