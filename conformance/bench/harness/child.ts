import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';

export interface Usage {
  /** CPU time of all the process's threads, to the microsecond. */
  cpuMs: number;
  peakMiB: number;
}

export interface ChildOptions {
  /** The whole environment. Empty by default: NODE_EXTRA_CA_CERTS alone doubles Node's start. */
  env?: Record<string, string>;
  cwd?: string;
}

/** The built `plainwire` command. */
export const plainwireCommand = join(import.meta.dirname, '../../../dist/plainwire.js');

const probe = join(import.meta.dirname, 'probe.cjs');
const running = new Set<ChildProcessWithoutNullStreams>();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});

/** A Node process whose own CPU time and peak memory can be read. `args` are Node's: a plain JavaScript file first. */
export class Child {
  readonly startedAt = performance.now();
  readonly process: ChildProcessWithoutNullStreams;
  readonly closed: Promise<unknown>;
  /** Rejects when the process ends, so that nothing waits on a dead server. */
  readonly died: Promise<never>;
  stderr = '';
  #reports: AsyncIterator<string>;

  constructor(args: string[], { env = {}, cwd }: ChildOptions = {}) {
    this.process = spawn(process.execPath, ['--require', probe, ...args], {
      env,
      cwd,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    running.add(this.process);
    this.process.stdin.on('error', () => {}); // `died` tells more than EPIPE does
    this.process.stderr.on('data', (chunk) => {
      this.stderr = (this.stderr + chunk).slice(-4000);
    });
    this.#reports = createInterface(this.process.stdio[3] as Readable)[Symbol.asyncIterator]();
    this.closed = once(this.process, 'close').then(() => running.delete(this.process));
    this.died = this.closed.then(() => {
      throw new Error(`node ${args.join(' ')} ended with ${this.process.exitCode}\n${this.stderr}`);
    });
    this.died.catch(() => {});
  }

  /** What the process has used so far, or in all if it has exited. Ask only once it has started. */
  async usage(): Promise<Usage> {
    this.process.kill('SIGUSR2');
    const report = await this.#reports.next();
    return report.done ? this.died : JSON.parse(report.value);
  }

  async stop() {
    this.process.kill('SIGKILL');
    await this.closed;
  }
}

/** Runs a command to its end, which must be a success: its output, wall time, CPU time and peak memory. */
export async function runToEnd(args: string[], { input, ...options }: ChildOptions & { input?: string } = {}) {
  const child = new Child(args, options);
  child.process.stdin.end(input);
  const [stdout] = await Promise.all([text(child.process.stdout), child.closed]);
  const ms = performance.now() - child.startedAt;
  if (child.process.exitCode !== 0) await child.died;
  return { stdout, stderr: child.stderr, ms, ...(await child.usage()) };
}
