import { pipeline } from 'node:stream/promises';
import { stringifyExact } from '../jsonrpc/json.ts';
import { printable } from '../text/printable.ts';
import { readInRuns } from '../transcript/file.ts';
import { type Header, isHeader } from '../transcript/format.ts';
import { type Moment, Timeline } from '../transcript/timeline.ts';
import { oneLine, styled } from './client/terminal.ts';
import { defineCommand, EXIT_OK, type FlagValues } from './command.ts';
import { explain, onlyFile, warn } from './transcripts.ts';

const FLAGS = {
  errors: { help: 'Show only errors and junk' },
  full: { help: 'Do not shorten arguments and results' },
  json: { help: 'Print each event as a line of JSON' },
} as const;

export default defineCommand({
  usage: 'FILE [OPTIONS]',
  about: `Prints a transcript or an audit log as a timeline: the line, the seconds since the start, and → for what the
client sent or ← for the server. An answer shows how long it took.

  plainwire show notes.jsonl --errors`,
  flags: FLAGS,

  async run(invocation) {
    await pipeline(pieces(onlyFile(invocation), invocation.flags), process.stdout, { end: false }).catch((error) => {
      // A reader that has seen enough, such as `head`, is no failure.
      if (error.code !== 'EPIPE') explain(error);
    });
    return EXIT_OK;
  },
});

async function* pieces(file: string, { errors, full, json }: FlagValues<typeof FLAGS>): AsyncGenerator<string> {
  const timeline = new Timeline();
  const width = full ? Infinity : process.stdout.columns || 120;
  const tally = new Tally();
  let piece = '';
  try {
    for await (const items of readInRuns(file, warn)) {
      for (const item of items) {
        if (isHeader(item) && !json && !errors) piece += `${heading(item)}\n`;
        for (const moment of isHeader(item) ? [] : timeline.momentsOf(item)) {
          tally.add(moment);
          if (errors && !isFault(moment)) continue;
          piece += `${json ? printable(stringifyExact({ ...moment, at: undefined })) : row(moment, tally.first, width)}\n`;
        }
      }
      yield piece;
      piece = '';
    }
  } catch (error) {
    // What comes before a bad line is still worth seeing.
    yield piece;
    throw error;
  }
  yield json ? piece : `${piece}\n${styled(tally.summary(timeline.unanswered))}\n`;
}

function isFault({ kind }: Moment): boolean {
  return kind === 'error' || kind === 'junk';
}

function heading({ source, transport, client, about }: Header): string {
  const words = [
    source ?? 'transcript',
    transport && `on ${transport}`,
    client && `from ${client.name} ${client.version}`,
  ];
  return styled(oneLine(words.filter(Boolean).join(' ') + (about ? `: ${about}` : '')), 'bold');
}

function row(moment: Moment, first: Moment | undefined, width: number): string {
  const { line, at, connection, caller, from, kind, subject, ms, detail } = moment;
  const seconds = at === undefined ? '' : ((Math.max(0, at - (first?.at ?? at)) || 0) / 1000).toFixed(3);
  const who = `${connection === undefined ? '' : `#${connection} `}${caller ? `${caller} ` : ''}`;
  const took = ms === undefined ? '' : `${ms} ms`;
  const verdict = kind === 'error' ? `${took} FAILED`.trim() : took;
  const what = oneLine(`${who}${from === 'client' ? '→' : '←'} ${subject}${verdict && ` (${verdict})`}`, 200);
  const head = `${`${line}`.padStart(5)} ${seconds.padStart(8)}  ${what}`;
  const room = Math.max(20, width - head.length - 2);
  const tail = detail && `  ${oneLine(detail.slice(0, room * 8), room)}`;
  return styled(head + tail, isFault(moment) ? 'red' : kind === 'request' || kind === 'result' ? undefined : 'dim');
}

class Tally {
  first: Moment | undefined;
  #slowest: Moment | undefined;
  #requests = 0;
  #errors = 0;

  add(moment: Moment): void {
    const { kind, time, ms = -1 } = moment;
    if (time) this.first ??= moment;
    if (kind === 'request') this.#requests++;
    if (kind === 'error') this.#errors++;
    if ((kind === 'result' || kind === 'error') && ms > (this.#slowest?.ms ?? -1)) this.#slowest = moment;
  }

  summary(unanswered: Moment[]): string {
    const slowest = this.#slowest;
    const lines = unanswered.slice(0, 10).map(({ line, subject }) => `${oneLine(subject, 100)} (line ${line})`);
    return [
      this.first && `Started: ${oneLine(this.first.time, 40)}`,
      `Requests: ${this.#requests}, errors: ${this.#errors}, unanswered: ${unanswered.length}`,
      slowest && `Slowest: ${oneLine(slowest.subject, 100)}, ${slowest.ms} ms (line ${slowest.line})`,
      unanswered.length > 0 && `Unanswered: ${lines.join(', ')}`,
    ]
      .filter(Boolean)
      .join('\n');
  }
}
