import { StepError } from './errors.ts';

export interface Turn<Result> {
  /** Names the step in errors. */
  label: string;
  /** Counted from when the step starts. */
  timeoutMs: number;
  signal: AbortSignal;
  start(): Promise<Result>;
}

interface Ticket {
  turn: Turn<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const MAX_WAITING = 1000;

/**
 * Runs one step at a time, in order of arrival. Haibun cannot stop a step, so one that was cancelled or has
 * timed out keeps its place until it really ends: only its caller is let go.
 */
export class StepQueue {
  readonly #waiting = new Set<Ticket>();
  #running = false;
  /** Set while the running step is past its time. */
  #busy: StepError | undefined;

  async run<Result>(turn: Turn<Result>): Promise<Result> {
    const { signal } = turn;
    signal.throwIfAborted();
    if (this.#busy) throw this.#busy;
    if (this.#waiting.size >= MAX_WAITING) {
      throw new StepError(
        503,
        `Haibun is busy: ${MAX_WAITING} steps are waiting. This one was not run. Try again later`,
      );
    }
    let cancel!: () => void;
    return new Promise<Result>((resolve, reject) => {
      const ticket: Ticket = { turn, resolve, reject };
      cancel = () => {
        this.#waiting.delete(ticket);
        reject(signal.reason);
      };
      signal.addEventListener('abort', cancel);
      this.#waiting.add(ticket);
      if (!this.#running) void this.#drain();
    }).finally(() => signal.removeEventListener('abort', cancel));
  }

  async #drain(): Promise<void> {
    this.#running = true;
    for (const ticket of this.#waiting) {
      this.#waiting.delete(ticket);
      const timer = setTimeout(() => this.#timeOut(ticket), ticket.turn.timeoutMs);
      try {
        ticket.resolve(await ticket.turn.start());
      } catch (error) {
        ticket.reject(error);
      }
      clearTimeout(timer);
      this.#busy = undefined;
    }
    this.#running = false;
  }

  #timeOut({ turn: { label, timeoutMs }, reject }: Ticket): void {
    reject(
      new StepError(
        504,
        `${label} timed out after ${timeoutMs} ms and may still be running. TIMEOUT_MS sets the limit`,
      ),
    );
    this.#busy = new StepError(
      503,
      `Haibun is busy: ${label} is past its time. This step was not run. Try again later`,
    );
    for (const ticket of this.#waiting) ticket.reject(this.#busy);
    this.#waiting.clear();
  }
}
