export { auditLog } from './audit.ts';
export { readHeader, readTranscript } from './file.ts';
export { type Entry, type Header, type HttpDetails, type Item, isHeader, messagesOf } from './format.ts';
export { parseTranscript, TranscriptError } from './read.ts';
