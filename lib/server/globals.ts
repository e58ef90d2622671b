import { LONGEST_TIMER_MS } from '../protocol/timers.ts';

/** Small runtimes lack some web globals. The core runs without them, and a feature that needs one says so. */
export function requireGlobals(feature: string, ...names: string[]): void {
  const missing = names.filter((name) => !(name in globalThis));
  if (missing.length > 0)
    throw new Error(`${feature} needs ${missing.join(' and ')}, which this runtime does not have`);
}

/** Starts a timer that does not by itself keep the process alive. */
export function backgroundTimer(callback: () => void, ms: number): ReturnType<typeof setTimeout> {
  const timer = setTimeout(callback, Math.min(ms, LONGEST_TIMER_MS));
  (timer as { unref?(): void }).unref?.();
  return timer;
}
