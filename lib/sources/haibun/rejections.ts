/**
 * Logs a promise that a step rejects and nobody awaits, as Haibun's command line does. Node would end the process, and
 * with it every agent's world. Returns the undoing.
 */
export function logRejections(): () => void {
  function log(reason: unknown): void {
    // The host, or another of our servers, may be logging them already.
    if (process.listeners('unhandledRejection')[0] === log) console.error('plainwire: unhandled rejection:', reason);
  }
  process.on('unhandledRejection', log);
  return () => process.off('unhandledRejection', log);
}
