import { createWriteStream } from 'node:fs';
import { realpath, rename, rm, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { parseExact, stringifyExact } from '../../jsonrpc/json.ts';
import { chunksOf, readHeader } from '../file.ts';
import { type Entry, isRequest, messagesOf, subjectOf } from '../format.ts';
import { linesOf, TranscriptError } from '../read.ts';
import { addTo } from '../values.ts';
import type { Edit } from './player.ts';

const MAX_EDITS = 100_000;

/** Gathers the edits to a transcript, and makes them in one go. Every other line keeps its text. */
export class Update {
  readonly #path: string;
  readonly #edits = new Map<number, Edit[]>();
  #count = 0;
  /** Why no edit of the server's side would make the file replay. */
  #obstacle: string | undefined;

  static async of(path: string): Promise<Update> {
    if ((await readHeader(path)).source !== 'audit') return new Update(path);
    throw new TranscriptError(`${path} is an audit log. To update it, take "source" out of the first line of a copy`);
  }

  constructor(path: string) {
    this.#path = path;
  }

  add(edit: Edit): void {
    const question = messagesOf({ message: edit.add }).find((message) => message.method && isRequest(message));
    if (question)
      this.#obstacle ??= `The server now asks for ${subjectOf(question)}, which no recorded client answered`;
    if (++this.#count > MAX_EDITS) this.#obstacle ??= `Over ${MAX_EDITS} messages differ`;
    if (!this.#obstacle) addTo(this.#edits, edit.line, edit);
  }

  async apply(): Promise<void> {
    if (this.#obstacle) throw new TranscriptError(`${this.#obstacle}, so ${this.#path} is unchanged. Record it again`);
    const path = await realpath(this.#path);
    const draft = `${path}.${process.pid}.tmp`;
    try {
      await pipeline(this.#edited(), createWriteStream(draft, { flags: 'wx', mode: (await stat(path)).mode }));
      await rename(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
  }

  async *#edited(): AsyncGenerator<string> {
    let line = 0;
    for await (const lines of linesOf(chunksOf(this.#path), this.#path)) {
      const kept = lines.flatMap((text) => edited(text, this.#edits.get(++line)));
      // The line feeds go between lines, so that the file ends as it did.
      if (kept.length > 0) yield (line > lines.length ? '\n' : '') + kept.join('\n');
    }
  }
}

function edited(text: string, edits: Edit[] | undefined): string[] {
  if (!edits) return [text];
  const entry = parseExact(text.trim(), Infinity) as Entry;
  const spell = (value: Entry) => stringifyExact(value) + (text.endsWith('\r') ? '\r' : '');
  const own = edits.find(({ add }) => add === undefined);
  const { time, connection } = entry;
  const added = edits.flatMap(({ add }) =>
    add === undefined ? [] : spell({ time, connection, from: 'server', message: add }),
  );
  if (!own) return [text, ...added];
  return own.replace === undefined ? added : [spell({ ...entry, message: own.replace }), ...added];
}
