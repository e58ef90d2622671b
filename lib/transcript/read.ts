import { messageOf } from '../jsonrpc/errors.ts';
import { DEFAULT_MAX_DEPTH, isObject, parseExact } from '../jsonrpc/json.ts';
import { FORMAT_VERSION, type Item } from './format.ts';

/** Room for the longest line that a transport takes, once it has been escaped. */
const MAX_LINE_LENGTH = 128 * 1024 * 1024;

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** The file is no transcript, or cannot be used as it is. */
export class TranscriptError extends Error {
  override name = 'TranscriptError';
}

/**
 * Reads a transcript one line at a time. A line that a crash cut short is passed over, and `warn` is told.
 * Any other fault is a `TranscriptError` that starts with `name` and the line's number.
 */
export async function* parseTranscript(
  chunks: Chunks,
  name = 'transcript',
  warn?: (warning: string) => void,
): AsyncGenerator<Item> {
  let line = 0;
  let started = false;
  let broken: { line: number; error: TranscriptError } | undefined;
  const fault = (text: string) => new TranscriptError(`${name}:${line}: ${text}`);
  const forgive = (): void => {
    if (broken) warn?.(`${name}:${broken.line}: this line was cut short, and is left out`);
    broken = undefined;
  };

  for await (const lines of linesOf(chunks, name)) {
    for (const text of lines) {
      line++;
      if (text.trim() === '') continue;
      let value: unknown;
      try {
        value = parseExact(text.trim(), DEFAULT_MAX_DEPTH + 1);
      } catch (error) {
        if (!started) throw fault(text.includes('\0') ? 'this looks like UTF-16. Save it as UTF-8' : NO_HEADER);
        if (broken) throw broken.error;
        broken = { line, error: fault(`${messageOf(error)}. Each line must be one whole JSON object`) };
        continue;
      }
      // A writer that finds a torn line starts afresh with a header.
      if (isObject(value) && 'transcript' in value) forgive();
      else if (broken) throw broken.error;
      const problem = problemWith(value, started);
      if (problem) throw fault(problem);
      started = true;
      (value as Item).line = line;
      yield value as Item;
    }
  }
  if (!started) throw new TranscriptError(`${name} is empty. Make a transcript with plainwire record`);
  // Only a line with no line feed after it can have been cut short.
  if (broken && broken.line < line) throw broken.error;
  forgive();
}

const NO_HEADER = `this is not a transcript, which starts with a line such as {"transcript":${FORMAT_VERSION}}`;

function problemWith(value: unknown, started: boolean): string | undefined {
  if (isObject(value) && 'transcript' in value) {
    if (value.transcript !== FORMAT_VERSION) {
      return `this plainwire reads format ${FORMAT_VERSION}, not ${JSON.stringify(value.transcript)}. Upgrade it`;
    }
    const wrong = ['ignore', 'needs'].find((key) => !isStrings(value[key] ?? []));
    return wrong && `"${wrong}" must be an array of strings`;
  }
  if (!started) return NO_HEADER;
  if (!isObject(value) || (value.from !== 'client' && value.from !== 'server')) {
    return 'an entry needs "from", as "client" or "server"';
  }
  if (!('message' in value || 'text' in value || 'event' in value || 'http' in value)) {
    return 'an entry needs "message", "text", "event" or "http"';
  }
  if (typeof (value.text ?? '') !== 'string') return '"text" must be a string';
  const { http } = value;
  if (http !== undefined && !(isObject(http) && isStrings(Object.values(http.headers ?? {})))) {
    return '"http" must be an object, and its "headers" strings';
  }
  return undefined;
}

function isStrings(value: unknown): boolean {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

/** The lines that each chunk completes, blank ones too, and last whatever follows the final line feed. */
export async function* linesOf(chunks: Chunks, name: string): AsyncGenerator<string[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let unfinished = '';
  for await (const chunk of chunks) {
    let lines: string[];
    try {
      lines = decoder.decode(chunk, { stream: true }).split('\n');
    } catch {
      throw new TranscriptError(`${name} is not UTF-8 text. Unpack it, or save it as UTF-8`);
    }
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() as string;
    if (unfinished.length > MAX_LINE_LENGTH) {
      throw new TranscriptError(`${name} has a line over the limit of ${MAX_LINE_LENGTH} characters`);
    }
    yield lines;
  }
  yield [unfinished];
}
