import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildCorpusServer } from '../../conformance/transcripts/offers.js';
import { parseExact, stringifyExact } from '../../lib/jsonrpc/json.ts';
import * as plainwire from '../../lib/server/index.ts';
import { folderWith } from '../cli/client/support.ts';

export const corpusServer = () => buildCorpusServer(plainwire);
export const inCorpus = (name) => join(import.meta.dirname, '../../conformance/transcripts', name);
export const fuzz = { seed: 1, numRuns: Number(process.env.PLAINWIRE_FUZZ_RUNS ?? 200) };

export const rpc = (message) => ({ jsonrpc: '2.0', ...message });
export const says = (text) => ({ content: [{ type: 'text', text }] });
export const client = (message, more) => ({ from: 'client', message: rpc(message), ...more });
export const server = (message, more) => ({ from: 'server', message: rpc(message), ...more });
export const call = (id, name, args, more) =>
  client({ id, method: 'tools/call', params: { name, arguments: args } }, more);
export const answer = (id, text, more) => server({ id, result: says(text) }, more);

export const newPath = (t) => join(folderWith(t), 'take.jsonl');

/** A transcript file that holds `entries`, from line 2 on. */
export function transcript(t, entries, header = {}) {
  const lines = [{ transcript: 1, ...header }, ...entries].map((line) => `${stringifyExact(line)}\n`);
  return join(folderWith(t, { 'take.jsonl': lines.join('') }), 'take.jsonl');
}

/** The lines of a file, without their times. */
export function linesIn(path) {
  const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
  return lines.map((line) => parseExact(line)).map(({ time, ...rest }) => rest);
}

/** A wire to a server that is one function of each message. `say` sends a message of its own. */
export const scripted = (hear) => (listener) => ({
  send: (text) => void hear(parseExact(text), (message) => listener.message(stringifyExact(rpc(message))), listener),
  close() {},
});
