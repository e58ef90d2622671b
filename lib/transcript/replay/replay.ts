import { unknownOption } from '../../text/options.ts';
import { pathOf, readInRuns } from '../file.ts';
import { Redactor } from '../redact.ts';
import { dialFor, type Target } from '../wires/target.ts';
import { Player } from './player.ts';
import { describeDifference, type ReplayReport } from './report.ts';
import { Translator } from './translator.ts';
import { Update } from './update.ts';

export interface ReplayOptions {
  /** Differences to pass over, as `PATH` or `SCOPE:PATH`, besides those that the transcript's header names. */
  ignore?: readonly string[];
  /** How much longer than in the recording the server may take. Default 10 seconds. */
  timeoutMs?: number;
  /** Where placeholders are filled from. Only names that start with `PLAINWIRE_SECRET_` are. Default `process.env`. */
  env?: Record<string, string | undefined>;
  /** Rewrites the server's side of the file where it differs, if the replay finishes. */
  update?: boolean;
  /** Hears of lines that a crash cut short. */
  warn?(warning: string): void;
}

/**
 * Plays the client's side of a transcript against a server, and reports what the server does differently.
 * Rejects with a `TranscriptError` where the file cannot be used, and a `ConnectionError` where the server fails.
 */
export async function replay(file: string | URL, target: Target, options: ReplayOptions = {}): Promise<ReplayReport> {
  const { ignore = [], timeoutMs = 10_000 } = options;
  const unknown = unknownOption('A replay', options, ['ignore', 'timeoutMs', 'env', 'update', 'warn']);
  if (unknown) throw new TypeError(unknown);
  if (!Array.isArray(ignore)) throw new TypeError('Give "ignore" as an array of patterns');
  if (!(timeoutMs >= 0)) throw new TypeError('Give "timeoutMs" as a number of milliseconds');
  const path = pathOf(file);
  const update = options.update ? await Update.of(path) : undefined;
  const redactor = new Redactor();
  const translator = new Translator(options.env ?? process.env, redactor);
  translator.ignored.add(ignore);
  const dial = await dialFor(target, redactor);
  const player = new Player(path, dial, translator, timeoutMs, (edit) => update?.add(edit));
  const report = await player.play(readInRuns(path, options.warn));
  if (report.finished && report.differenceCount > 0) await update?.apply();
  return report;
}

/** `replay` for a test: rejects with an account of the differences, unless `update` has taken them in. */
export async function assertReplay(
  file: string | URL,
  target: Target,
  options: ReplayOptions = {},
): Promise<ReplayReport> {
  const report = await replay(file, target, options);
  if (report.differenceCount === 0 || (options.update && report.finished)) return report;
  const account = report.differences.slice(0, 20).map((difference) => describeDifference(pathOf(file), difference));
  throw new Error(
    [`The server differs from the transcript in ${report.differenceCount} places`, ...account].join('\n'),
  );
}
