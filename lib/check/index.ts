export { check, checkTranscript } from './check.ts';
export { junitReport } from './report/junit.ts';
export { textReport } from './report/text.ts';
export type { Call, CheckOptions, Finding, Report, RuleOptions, Snapshot } from './types.ts';
