// Runs every *.spec.ts below this folder against the built package. Arguments narrow the files by path.
import { runSpecs } from '../spec/support/runner.ts';

runSpecs(import.meta.dirname);
