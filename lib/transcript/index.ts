export { auditLog } from './audit.ts';
export { readHeader, readTranscript } from './file.ts';
export { type Entry, type Header, type HttpDetails, type Item, isHeader, messagesOf } from './format.ts';
export { type MockOptions, mock } from './mock/mock.ts';
export { parseTranscript, TranscriptError } from './read.ts';
export { assertReplay, type ReplayOptions, replay } from './replay/replay.ts';
export type { Difference, ReplayReport } from './replay/report.ts';
export type { Target } from './wires/target.ts';
export type { Dial, Wire, WireListener } from './wires/wire.ts';
