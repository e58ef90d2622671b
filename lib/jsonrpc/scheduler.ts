import { isPromise } from './awaitable.ts';
import type { Call } from './call.ts';
import type { RpcError } from './errors.ts';
import type { RequestId } from './messages.ts';
import type { Reply } from './transport.ts';

/**
 * Runs incoming requests: at once and synchronously where it can, and in order of arrival where too many are
 * running or the transport has paused it. Notifications and responses never wait here, so they cannot deadlock.
 */
export class Scheduler<Via extends Reply> {
  /** The length of the text of the waiting requests. A transport stops reading when this grows large. */
  backlog = 0;
  readonly #handler: { request(call: Call<Via>): unknown };
  readonly #limit: number;
  #paused = false;
  // Most endpoints on HTTP answer one synchronous request, and never need these.
  #running: Set<Call<Via>> | undefined;
  #waiting: Set<Call<Via>> | undefined;
  #byId: Map<RequestId, Call<Via>> | undefined;

  constructor(handler: { request(call: Call<Via>): unknown }, limit: number) {
    this.#handler = handler;
    this.#limit = limit;
  }

  /** The requests that have no answer yet. */
  get pending(): number {
    return (this.#running?.size ?? 0) + (this.#waiting?.size ?? 0);
  }

  add(call: Call<Via>): void {
    if (this.#hasRoom() && !this.#waiting?.size) this.#run(call);
    else {
      this.#waiting = this.#hold(call, this.#waiting);
      this.backlog += call.arrival.length;
    }
  }

  pause(): void {
    this.#paused = true;
  }

  resume(): void {
    this.#paused = false;
    this.#runWaiting();
  }

  /** Says whether there was such a request. */
  cancel(id: RequestId, reason: Error): boolean {
    const call = this.#byId?.get(id);
    if (call) this.#settle(call, () => call.cancel(reason));
    return call !== undefined;
  }

  /** With `only`, just the requests whose way back it accepts. */
  cancelAll(reason: Error, answer?: RpcError, only?: (via: Via) => boolean): void {
    for (const call of [...(this.#waiting ?? []), ...(this.#running ?? [])]) {
      if (!only || only(call.arrival.via)) this.#settle(call, () => call.cancel(reason, answer));
    }
  }

  #hasRoom(): boolean {
    return !this.#paused && (this.#running?.size ?? 0) < this.#limit;
  }

  #run(call: Call<Via>): void {
    let result: unknown;
    try {
      result = this.#handler.request(call);
    } catch (error) {
      call.fail(error);
      return;
    }
    if (!isPromise(result)) {
      call.succeed(result);
      return;
    }
    this.#running = this.#hold(call, this.#running);
    result.then(
      (value) => this.#settle(call, () => call.succeed(value)),
      (error) => this.#settle(call, () => call.fail(error)),
    );
  }

  #hold(call: Call<Via>, calls = new Set<Call<Via>>()): Set<Call<Via>> {
    this.#byId ??= new Map();
    this.#byId.set(call.id, call);
    return calls.add(call);
  }

  #release(call: Call<Via>): void {
    if (this.#waiting?.delete(call)) this.backlog -= call.arrival.length;
    else this.#running?.delete(call);
    if (this.#byId?.get(call.id) === call) this.#byId.delete(call.id);
  }

  #settle(call: Call<Via>, end: () => void): void {
    this.#release(call);
    end();
    this.#runWaiting();
  }

  #runWaiting(): void {
    if (!this.#waiting?.size) return;
    for (const call of this.#waiting) {
      if (!this.#hasRoom()) return;
      this.#release(call);
      this.#run(call);
    }
  }
}
