type Write = (text: string, written?: () => void) => boolean;

/** A registered symbol, so that a second copy of this package finds the claim of the first. */
const REAL_WRITE = Symbol.for('plainwire.stdout');

/** Reserves stdout for the protocol: all else that is printed goes to stderr. Returns the real `write`. */
export function claimStdout(): Write {
  const stdout = process.stdout as typeof process.stdout & { [REAL_WRITE]?: Write };
  if (stdout[REAL_WRITE]) return stdout[REAL_WRITE];
  stdout[REAL_WRITE] = stdout.write.bind(stdout);
  stdout.write = (...args: unknown[]) => process.stderr.write(...(args as [string]));
  // Bun's and Deno's consoles do not print through process.stdout.
  console.log = console.info = console.debug = console.dir = console.table = console.error;
  return stdout[REAL_WRITE];
}
