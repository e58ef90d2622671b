export type Awaitable<T> = T | PromiseLike<T>;

export const isPromise = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';

/** `next(await value)`, but synchronous for as long as `value` is. */
export const andThen = <T, U>(value: Awaitable<T>, next: (value: T) => Awaitable<U>): Awaitable<U> =>
  isPromise(value) ? (value as PromiseLike<T>).then(next) : next(value);
