export { type CheckOptions, check, checkTranscript, type Report, type RuleOptions } from './check.ts';
export type { Finding, Step } from './findings.ts';
export type { Call } from './live/survey.ts';
export { junitReport } from './report/junit.ts';
export { textReport } from './report/text.ts';
export type { Level } from './rule.ts';
export type { Snapshot } from './snapshot.ts';
