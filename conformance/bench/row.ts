/** One line of the benchmark's table. A suite is a file in `suites/` that default-exports an async generator of rows. */
export interface Row {
  /** What was measured, such as "stdio, 64 in flight". */
  work: string;
  unit: string;
  better: 'higher' | 'lower';
  /** Ours under `plainwire`, the floor under `floor`, each peer under its name and version. */
  results: Record<string, number>;
  /** The figure that ours has to reach, worked out from this run's other results, and the rule that gave it. */
  goal?: { value: number; rule: string };
  /** Our latency in milliseconds, where the work is a stream of calls. */
  latency?: { p50: number; p99: number };
}

export type Suite = () => AsyncIterable<Row>;
