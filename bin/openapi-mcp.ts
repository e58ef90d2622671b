#!/usr/bin/env node
import openapiMcp from '../lib/cli/openapi-mcp.ts';
import { runCommand } from '../lib/cli/run.ts';

runCommand('openapi-mcp', openapiMcp, process.argv.slice(2));
