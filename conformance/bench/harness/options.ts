import { parseArgs } from 'node:util';

export const usage = `npm run bench -- [SUITE...] [options]

  --rows WORDS        only rows whose name holds one of these comma-separated words
  --contenders WORDS  only contenders whose name holds one of them
  --rounds N          rounds that each median is taken over (3)
  --seconds N         length of one round of calls (0.4)
  --write             put the results in docs/performance.md`;

export const { values: options, positionals: suiteNames } = parseArgs({
  allowPositionals: true,
  options: {
    rows: { type: 'string' },
    contenders: { type: 'string' },
    rounds: { type: 'string', default: '3' },
    seconds: { type: 'string', default: '0.4' },
    write: { type: 'boolean' },
    help: { type: 'boolean' },
  },
});

const holds = (name: string, words = '') =>
  words.split(',').some((word) => name.toLowerCase().includes(word.toLowerCase()));

/** Whether the command line asks for this row. */
export const wantsRow = (work: string) => holds(work, options.rows);

/** Those of the contenders that the command line asks for. */
export const wantedOf = <T>(contenders: Record<string, T>) =>
  Object.entries(contenders).filter(([name]) => holds(name, options.contenders));
