import { runSpecs } from './support/runner.ts';

runSpecs(import.meta.dirname);
