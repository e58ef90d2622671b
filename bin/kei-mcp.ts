#!/usr/bin/env node
import keiMcp from '../lib/cli/kei-mcp.ts';
import { runCommand } from '../lib/cli/run.ts';

runCommand('kei-mcp', keiMcp, process.argv.slice(2));
