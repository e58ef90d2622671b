import type { Awaitable } from '../jsonrpc/awaitable.ts';
import { Call } from '../jsonrpc/call.ts';
import { toRpcError } from '../jsonrpc/errors.ts';
import { type JsonObject, parseExact, stringifyExact } from '../jsonrpc/json.ts';
import { encodeError } from '../jsonrpc/messages.ts';
import { shapeToolResult } from '../protocol/shape.ts';
import { hasEnded } from '../protocol/tasks.ts';
import type { CallToolResult, InputRequest } from '../protocol/types.ts';
import { Asking } from '../server/asking.ts';
import { type Context, RequestContext } from '../server/context.ts';
import { backgroundTimer } from '../server/globals.ts';
import { inputRequests, MAX_ROUNDS } from '../server/rounds.ts';
import type { EnterTool } from '../server/tools.ts';
import { type Ending, RUNNER_STOPPED, type TaskRecord, type TaskRecords } from './records.ts';

/** A handler may report progress in a tight loop, and each report would be a write to the store. */
const PROGRESS_INTERVAL_MS = 200;

/** The context of a handler that outlives its request: it has a signal of its own, and no way to notify. */
class TaskContext extends RequestContext {
  readonly #report: Context['progress'];

  constructor({ connection, call, params, terms, state, answers }: RequestContext, report: Context['progress']) {
    const arrival = { ...call.arrival, reply: { send() {}, end() {} } };
    super(connection, new Call(call.id, call.method, params, arrival), params, terms);
    this.state = state;
    this.answers = answers;
    this.#report = report;
  }

  override get progress(): Context['progress'] {
    return this.#report;
  }
}

/** A task in the process that runs its handler. Whichever replica the client reaches speaks to it through the store. */
export class TaskRun {
  readonly context: RequestContext;
  readonly #record: TaskRecord;
  readonly #records: TaskRecords;
  readonly #done: () => void;
  /** The store has yet to take these. */
  #progress: string | undefined;
  #questions: Record<string, InputRequest> | undefined;
  #ending: Ending | undefined;
  #answered: ((answers: JsonObject) => void) | undefined;
  #syncing: Promise<void> | undefined;
  #isStale = false;
  #hasBegun = false;
  #progressTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(record: TaskRecord, records: TaskRecords, request: RequestContext, done: () => void) {
    this.#record = record;
    this.#records = records;
    this.#done = done;
    this.context = new TaskContext(request, (progress, total, message) => {
      if (this.#ending) return;
      this.#progress = `${progress}${total === undefined ? '' : `/${total}`}${message ? ` ${message}` : ''}`;
      this.#progressTimer ??= backgroundTimer(() => {
        this.#progressTimer = undefined;
        this.sync();
      }, PROGRESS_INTERVAL_MS);
    });
  }

  /** Sees the handler through to its result, starting from what it returned when it was first entered. */
  async follow(first: Awaitable<CallToolResult | Asking>, enter: EnterTool, maxResultLength: number): Promise<void> {
    this.#hasBegun = true;
    try {
      let outcome = await first;
      for (let round = 1; outcome instanceof Asking; round++) {
        if (round > MAX_ROUNDS) throw new Error(`The handler is still asking after ${MAX_ROUNDS} rounds`);
        await this.#ask(outcome, round);
        outcome = await enter(this.context);
      }
      const result = shapeToolResult(outcome, this.context.terms.revision);
      // A result that cannot be stored must fail here, or each try at storing it would.
      if (stringifyExact(result).length > maxResultLength) {
        throw new Error(
          `The result is over the limit of ${maxResultLength} characters (maxResultLength). Return a link to it`,
        );
      }
      this.#ending ??= { status: 'completed', result };
    } catch (error) {
      // Through its wire form, which drops data that cannot be serialised.
      const sent = parseExact(encodeError(null, toRpcError(error)), Infinity) as Pick<Ending, 'error'>;
      this.#ending ??= { status: 'failed', error: sent.error };
    }
    clearTimeout(this.#progressTimer);
    this.sync();
  }

  /** The process is about to exit, so this is the last chance to store an ending. */
  async giveUp(): Promise<void> {
    this.#stop('The server is shutting down');
    this.#ending ??= RUNNER_STOPPED;
    await this.#records.end(this.#record, this.#ending).catch(() => {});
  }

  /** Writes what has happened here and reads what has happened elsewhere. What fails is tried at the next call. */
  sync(): void {
    // Until then its record may not have reached the store, and would be taken to have expired.
    if (!this.#hasBegun) return;
    this.#isStale = true;
    this.#syncing ??= this.#syncOnce().finally(() => {
      this.#syncing = undefined;
      if (this.#isStale) this.sync();
    });
  }

  async #syncOnce(): Promise<void> {
    this.#isStale = false;
    try {
      const record = Date.now() < this.#record.expires ? await this.#exchange() : undefined;
      if (!record || hasEnded(record.task)) this.#stop(record ? 'The task was cancelled' : 'The task has expired');
      else if (record.answers && record.task.status === 'working' && !this.#questions) this.#answered?.(record.answers);
    } catch {
      // The store is down. The heartbeat calls again.
    }
  }

  async #exchange(): Promise<TaskRecord | undefined> {
    if (this.#ending) return this.#records.end(this.#record, this.#ending);
    const [progress, questions] = [this.#progress, this.#questions];
    if (progress === undefined && !questions) {
      const record = await this.#records.read(this.#record.task.taskId);
      if (!record?.missed) return record;
    }
    const record = await this.#records.change(this.#record, (stored) => {
      stored.missed = undefined;
      stored.task.statusMessage = progress ?? stored.task.statusMessage;
      if (!questions) return;
      stored.answers = {};
      stored.task.inputRequests = questions;
      stored.task.status = Object.keys(questions).length > 0 ? 'input_required' : 'working';
    });
    if (this.#progress === progress) this.#progress = undefined;
    if (this.#questions === questions) this.#questions = undefined;
    return record;
  }

  async #ask(asking: Asking, round: number): Promise<void> {
    const { context } = this;
    // A key may not be used twice in the life of a task, and a handler may well ask twice.
    const requests = Object.entries(inputRequests(asking, context));
    const answers = await new Promise<JsonObject>((resolve, reject) => {
      context.signal.throwIfAborted();
      context.call.onCancel(() => reject(context.signal.reason));
      this.#answered = resolve;
      this.#questions = Object.fromEntries(requests.map(([key, request]) => [`${key}#${round}`, request]));
      this.sync();
    });
    const fresh = requests.map(([key]) => [key, answers[`${key}#${round}`]]);
    context.answers = { ...context.answers, ...Object.fromEntries(fresh) };
  }

  #stop(reason: string): void {
    this.#done();
    if (!this.#ending) this.context.call.cancel(new Error(reason));
  }
}
