import { stringifyExact } from '../../jsonrpc/json.ts';
import { printable } from '../../text/printable.ts';
import type { Change } from '../compare.ts';

/** At the empty path, a whole message is missing or was not expected. */
export interface Difference extends Change {
  /** The line of the recorded message, or the line that the replay had reached. */
  line: number;
  /** The method, and the tool, prompt or resource, that the message is about. */
  subject: string;
}

export interface ReplayReport {
  /** The recorded messages that were sent or expected. */
  messages: number;
  /** The first 1,000. */
  differences: Difference[];
  differenceCount: number;
  /** False where the replay stopped at an answer that did not come. */
  finished: boolean;
}

const MAX_SHOWN_LENGTH = 200;

/** A few lines for a terminal. `name` is the transcript's. */
export function describeDifference(name: string, { line, subject, path, recorded, live }: Difference): string {
  const what = path || (live === undefined ? 'did not come' : recorded === undefined ? 'was not expected' : 'differs');
  const [before, now] = [recorded, live].map((value) => (value === undefined ? '(nothing)' : stringifyExact(value)));
  const [was, is] = excerpts(before as string, now as string);
  return printable(`${name}:${line}: ${subject.replaceAll('\n', ' ')}: ${what}\n  recorded: ${was}\n  live:     ${is}`);
}

/** Both texts, cut down to the place where they part. */
function excerpts(...texts: [string, string]): string[] {
  let common = 0;
  while (common < texts[0].length && texts[0][common] === texts[1][common]) common++;
  const start = common < MAX_SHOWN_LENGTH - 40 ? 0 : common - 40;
  const end = start + MAX_SHOWN_LENGTH;
  return texts.map((text) => `${start > 0 ? '…' : ''}${text.slice(start, end)}${text.length > end ? '…' : ''}`);
}
