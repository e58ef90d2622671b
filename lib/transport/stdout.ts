type Write = (text: string, written?: () => void) => boolean;

/** A registered symbol, so that a second copy of this package finds the claim of the first. */
const REAL_WRITE = Symbol.for('plainwire.stdout');

const PRINTING = 'log info debug dir dirxml table trace count group groupCollapsed timeEnd timeLog write';

const ignore = (): void => {};

/** Reserves stdout for the protocol: all else that is printed goes to stderr. Returns the real `write`. */
export function claimStdout(): Write {
  const stdout = process.stdout as typeof process.stdout & { [REAL_WRITE]?: Write };
  if (stdout[REAL_WRITE]) return stdout[REAL_WRITE];
  stdout[REAL_WRITE] = stdout.write.bind(stdout);
  stdout.write = (...args: unknown[]) => {
    // A client may close stderr and go on calling.
    if (!process.stderr.listeners('error').includes(ignore)) process.stderr.on('error', ignore);
    return process.stderr.write(...(args as [string]));
  };
  // Their consoles do not print through process.stdout.
  if ('Bun' in globalThis || 'Deno' in globalThis) {
    for (const method of PRINTING.split(' ')) Object.assign(console, { [method]: console.error });
  }
  return stdout[REAL_WRITE];
}
