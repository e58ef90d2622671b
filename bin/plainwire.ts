#!/usr/bin/env node
import { main } from '../lib/cli/main.ts';

main(process.argv.slice(2));
