import { closeSync, fchmodSync, fstatSync, openSync, readSync, writeSync } from 'node:fs';
import { DEFAULT_MAX_DEPTH, stringifyExact } from '../jsonrpc/json.ts';
import { type Entry, FORMAT_VERSION, type Header } from './format.ts';
import type { Redactor } from './redact.ts';
import { oneLine, tryJson } from './values.ts';

const OWNER_ONLY = 0o600;
const MAX_HEADER_BYTES = 4096;

/** Each appends, so that processes which share a file never write over each other. */
const FLAGS = { create: 'ax', append: 'a+' };

export type WriteMode = keyof typeof FLAGS;

/** Writes each entry to the file before it returns, so that a crash loses nothing that came before it. */
export class TranscriptWriter {
  readonly #descriptor: number;
  readonly #isOnDisk: boolean;
  readonly #header: string;
  readonly #redactor: Redactor | undefined;
  /** What goes before the next entry: a header at the start, and again after a line that was left unfinished. */
  #lead: string;
  #held: string | undefined;
  #clock = { ms: 0, time: '' };

  /** Throws where the header cannot be written, or would be added to some other kind of file. */
  constructor(path: string, mode: WriteMode, header: Omit<Header, 'transcript'>, redactor?: Redactor) {
    this.#descriptor = openSync(path, FLAGS[mode], OWNER_ONLY);
    this.#header = `${JSON.stringify({ transcript: FORMAT_VERSION, ...header })}\n`;
    this.#redactor = redactor;
    const stats = fstatSync(this.#descriptor);
    this.#isOnDisk = stats.isFile() && stats.nlink > 0;
    this.#lead = this.#header;
    try {
      if (mode === 'append' && stats.isFile() && stats.size > 0) this.#continueFrom(path, stats.size);
      if (stats.isFile() && stats.mode & 0o077) fchmodSync(this.#descriptor, OWNER_ONLY);
      this.#append('');
    } catch (error) {
      this.close();
      throw error;
    }
  }

  #continueFrom(path: string, size: number): void {
    const [first = ''] = this.#read(0, MAX_HEADER_BYTES).trimStart().split('\n');
    const version = Number(/"transcript"\s*:\s*(\d+)/.exec(first)?.[1]);
    if (version !== FORMAT_VERSION && !this.#header.startsWith(first)) {
      throw new Error(
        `${path} holds ${version ? 'a newer format. Upgrade plainwire' : 'something other than a transcript'}`,
      );
    }
    if (this.#read(size - 1, 1) !== '\n') this.#lead = `\n${this.#header}`;
  }

  /**
   * Adds an entry. `sent` is the text that was on the wire, if any, and `isJson` vouches for it.
   * Throws where the file cannot take it.
   */
  write(entry: Omit<Entry, 'time' | 'message'>, sent?: string, isJson = false): void {
    const ms = Date.now();
    if (ms !== this.#clock.ms) this.#clock = { ms, time: new Date(ms).toISOString() };
    const { connection, caller, from, event, text, http } = entry;
    const who = `${field('connection', connection)}${field('caller', caller)},"from":"${from}"`;
    const head = `{"time":"${this.#clock.time}"${who}${field('event', event)}${field('text', text)}`;
    // First, so that a token in a header is known when the body repeats it.
    if (http) this.#redactor?.value(http);
    const content = sent === undefined ? '' : this.#content(sent, isJson);
    const tail = field('http', http && (this.#redactor?.http(http, content) ?? http));
    const line = `${head}${content}${tail}}\n`;
    if (this.#held === undefined) this.#append(line);
    else this.#held += line;
  }

  /** Writes the entries that `work` adds in one system call, once it has returned. */
  together(work: () => void): void {
    this.#held = '';
    work();
    const lines = this.#held;
    this.#held = undefined;
    if (lines) this.#append(lines);
  }

  /** Whether the file has been deleted or emptied, so that nobody could read what is written now. */
  get isLost(): boolean {
    const stats = fstatSync(this.#descriptor);
    return this.#isOnDisk && (stats.nlink === 0 || stats.size === 0);
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  /** A message keeps its own spelling, and so its digits, unless it holds a secret. */
  #content(sent: string, isJson: boolean): string {
    const redactor = this.#redactor?.suspects(sent) ? this.#redactor : undefined;
    // Longer JSON may be nested too deeply to be read back.
    if (isJson && !redactor && sent.length <= 2 * DEFAULT_MAX_DEPTH) return `,"message":${oneLine(sent)}`;
    const message = tryJson(sent);
    if (message === undefined) return field('text', redactor?.text(sent) ?? sent);
    const redacted = redactor ? redactor.message(message) : message;
    return `,"message":${redacted === message ? oneLine(sent) : stringifyExact(redacted)}`;
  }

  #read(position: number, length: number): string {
    const bytes = Buffer.alloc(length);
    return bytes.toString('utf8', 0, readSync(this.#descriptor, bytes, 0, length, position));
  }

  #append(line: string): void {
    const text = this.#lead + line;
    let written = 0;
    try {
      written = writeSync(this.#descriptor, text);
      const length = Buffer.byteLength(text);
      while (written < length) written += writeSync(this.#descriptor, Buffer.from(text), written);
      this.#lead = '';
    } catch (error) {
      if (written > 0) this.#lead = `\n${this.#header}`;
      throw error;
    }
  }
}

function field(name: keyof Entry, value: unknown): string {
  return value === undefined ? '' : `,"${name}":${JSON.stringify(value)}`;
}
