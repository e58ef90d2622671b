import type { Awaitable } from '../jsonrpc/awaitable.ts';
import { RpcError } from '../jsonrpc/errors.ts';
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import { invalidParams, missingCapability, Refusal, UNAVAILABLE } from '../protocol/errors.ts';
import { hasEnded, TASKS_EXTENSION, type Task } from '../protocol/tasks.ts';
import type { ClientCapabilities } from '../protocol/types.ts';
import { Asking, converse } from '../server/asking.ts';
import type { Context, RequestContext } from '../server/context.ts';
import { backgroundTimer, requireGlobal } from '../server/globals.ts';
import type { Middleware } from '../server/registry.ts';
import type { ExtensionMethod, Server } from '../server/server.ts';
import type { Store } from '../server/store.ts';
import { type EnterTool, requireScopes, type TaskRunner, type ToolEntry } from '../server/tools.ts';
import { RUNNER_STOPPED, type TaskRecord, TaskRecords } from './records.ts';
import { TaskRun } from './run.ts';

export interface TaskOptions {
  /** How long a task lasts, from its creation. One that is still running then is aborted. Default 1 hour. */
  ttlMs?: number;
  /** How often clients are told to poll. Default 1 second. */
  pollIntervalMs?: number;
  /** Tasks that this process runs at once. More are refused. Default 1,000. */
  maxRunning?: number;
  /** A task whose result is longer, in characters of JSON, fails. Default 16 Mi. */
  maxResultLength?: number;
  /** A task fails when its process has given no sign of life for this long. Default 15 seconds. */
  leaseMs?: number;
}

const CHANNEL = 'tasks';
const DRAIN_POLL_MS = 20;

export class Tasks implements TaskRunner {
  readonly #options: Required<TaskOptions>;
  readonly #running = new Map<string, TaskRun>();
  #server: Server | undefined;
  /** Names this process in the records of its tasks. */
  #id: string | undefined;
  #heartbeat: ReturnType<typeof setTimeout> | undefined;

  constructor({
    ttlMs = 3_600_000,
    pollIntervalMs = 1000,
    maxRunning = 1000,
    maxResultLength = 2 ** 24,
    leaseMs = 15_000,
  }: TaskOptions) {
    this.#options = { ttlMs, pollIntervalMs, maxRunning, maxResultLength, leaseMs };
    for (const [name, value] of Object.entries(this.#options)) {
      if (!(Number.isSafeInteger(value) && value > 0)) throw new RangeError(`${name} must be a whole number above 0`);
    }
  }

  attach(server: Server): void {
    if (this.#server) throw new Error('Each server needs a tasks() of its own');
    this.#server = server;
    const method = (handle: (record: TaskRecord, params: JsonObject) => Promise<object>): ExtensionMethod => ({
      era: 'modern',
      named: 'taskId',
      handle: async (params, context) => handle(await this.#find(params, context), params),
    });
    server.extension(
      TASKS_EXTENSION,
      {},
      {
        'tasks/get': method((record) => this.#get(record)),
        'tasks/update': method((record, params) => this.#update(record, params)),
        'tasks/cancel': method((record) => this.#cancel(record)),
      },
    );
    server.use(guardListening);
  }

  start(tool: ToolEntry, enter: EnterTool, context: RequestContext): Awaitable<object> | undefined {
    const { revision, capabilities } = context.terms;
    const isModern = revision.era === 'modern';
    if (isModern && hasExtension(capabilities)) return converse(context, () => this.#begin(tool, enter, context));
    if (tool.taskSupport === 'optional') return undefined;
    const refusal = needsExtension();
    // A legacy client would take the refusal's HTTP status for a fault of the transport, and not read its code.
    throw isModern ? refusal : new RpcError(refusal.code, refusal.message, refusal.data);
  }

  async drain(graceMs: number): Promise<void> {
    for (const deadline = Date.now() + graceMs; this.#running.size > 0 && Date.now() < deadline; ) {
      await new Promise((resolve) => setTimeout(resolve, DRAIN_POLL_MS));
    }
    await Promise.all([...this.#running.values()].map((run) => run.giveUp()));
  }

  get #store(): Store {
    return (this.#server as Server).store;
  }

  get #records(): TaskRecords {
    return new TaskRecords(this.#store);
  }

  /** Questions that the handler returns at once are asked before there is a task, as the extension advises. */
  async #begin(tool: ToolEntry, enter: EnterTool, context: RequestContext): Promise<object | Asking> {
    for (const name of ['crypto', 'setTimeout', 'AbortController']) requireGlobal('A task', name);
    const { maxRunning } = this.#options;
    if (this.#running.size >= maxRunning) {
      throw new Refusal(503, UNAVAILABLE, `The server is running ${maxRunning} tasks (maxRunning). Try again later`);
    }
    const record = this.#newRecord(tool, context);
    const { taskId } = record.task;
    const run = new TaskRun(record, this.#records, context, () => this.#running.delete(taskId));
    const starting = Promise.all([this.#heartbeat ? undefined : this.#renewLease(), this.#records.create(record)]);
    this.#running.set(taskId, run);
    const abandon = (): void => {
      this.#running.delete(taskId);
      this.#records.delete(taskId).catch(() => {});
    };
    try {
      await starting;
      if (context.call.ended) throw new Error('The request was cancelled before its task began');
      const first = enter(run.context);
      if (first instanceof Asking) {
        abandon();
        return first;
      }
      run.follow(first, enter, this.#options.maxResultLength);
    } catch (error) {
      abandon();
      throw error;
    }
    this.#beat();
    return { resultType: 'task', ...record.task };
  }

  #newRecord({ scopes }: ToolEntry, { caller }: Context): TaskRecord {
    if (this.#id === undefined) {
      this.#id = crypto.randomUUID();
      // Where this fails, the heartbeat still finds each change, only later.
      this.#store.subscribe(CHANNEL, (taskId) => this.#running.get(taskId)?.sync()).catch(() => {});
    }
    const { ttlMs, pollIntervalMs } = this.#options;
    const createdAt = new Date().toISOString();
    const taskId = crypto.randomUUID();
    const task: Task = { taskId, status: 'working', createdAt, lastUpdatedAt: createdAt, ttlMs, pollIntervalMs };
    return { version: 1, owner: caller?.id, scopes, runner: this.#id, expires: Date.now() + ttlMs, task };
  }

  /** The lease lasts for half of `leaseMs`. The other half is the time that its holder then gets to speak up. */
  #renewLease(): Promise<void> {
    return this.#store.set(`runner:${this.#id}`, '{"version":1}', this.#options.leaseMs / 2);
  }

  #beat(): void {
    this.#heartbeat ??= backgroundTimer(() => {
      this.#heartbeat = undefined;
      if (this.#running.size === 0) return;
      this.#renewLease().catch(() => {});
      for (const run of this.#running.values()) run.sync();
      this.#beat();
    }, this.#options.leaseMs / 5);
  }

  /** Another caller's task is as unknown as one that never was. */
  async #find({ taskId }: JsonObject, { client, caller, http }: Context): Promise<TaskRecord> {
    if (!hasExtension(client.capabilities)) throw needsExtension();
    const record = typeof taskId === 'string' ? await this.#records.read(taskId) : undefined;
    if (!record || record.owner !== caller?.id) throw invalidParams('There is no such task. It may have expired');
    if (http) requireScopes(record.scopes, caller);
    return record;
  }

  async #get(record: TaskRecord): Promise<Task> {
    if (hasEnded(record.task) || record.runner === this.#id) return record.task;
    if (await this.#store.get(`runner:${record.runner}`)) return record.task;
    // After an outage of the store every lease has run out, so one that is missing proves nothing yet.
    if (record.missed && Date.now() - record.missed > this.#options.leaseMs / 2) {
      return ((await this.#records.end(record, RUNNER_STOPPED)) ?? record).task;
    }
    if (!record.missed) {
      await this.#records.change(record, (stored) => {
        stored.missed ??= Date.now();
      });
    }
    return record.task;
  }

  async #update(known: TaskRecord, { inputResponses }: JsonObject): Promise<object> {
    if (!isObject(inputResponses)) throw invalidParams('tasks/update needs "inputResponses" as an object');
    await this.#records.change(known, (record) => {
      const { task } = record;
      const open = Object.entries(task.inputRequests ?? {});
      for (const [key] of open) {
        if (Object.hasOwn(inputResponses, key)) record.answers = { ...record.answers, [key]: inputResponses[key] };
      }
      const left = open.filter(([key]) => !Object.hasOwn(inputResponses, key));
      task.inputRequests = left.length > 0 ? Object.fromEntries(left) : undefined;
      task.status = left.length > 0 ? 'input_required' : 'working';
    });
    return this.#tellRunner(known);
  }

  async #cancel(record: TaskRecord): Promise<object> {
    await this.#records.end(record, { status: 'cancelled' });
    return this.#tellRunner(record);
  }

  async #tellRunner({ task }: TaskRecord): Promise<object> {
    // The change is stored, so where this fails the heartbeat finds it.
    await this.#store.publish(CHANNEL, task.taskId).catch(() => {});
    return {};
  }
}

/** No task notifications are sent, but a client that asks for them must have declared the extension. */
const guardListening: Middleware = ({ method, params: { notifications }, context }, next) => {
  const wantsTasks = method === 'subscriptions/listen' && isObject(notifications) && notifications.taskIds;
  if (wantsTasks && !hasExtension(context.client.capabilities)) throw needsExtension();
  return next();
};

function hasExtension({ extensions }: ClientCapabilities): boolean {
  return extensions?.[TASKS_EXTENSION] !== undefined;
}

function needsExtension(): Refusal {
  return missingCapability({ extensions: { [TASKS_EXTENSION]: {} } });
}
