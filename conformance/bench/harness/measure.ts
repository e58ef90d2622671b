import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Row } from '../row.ts';
import { options, wantedOf } from './options.ts';

export const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share + 0.5)];

export const median = (values: number[]) => percentile(values, 0.5);

/** A peer's column heading: its name and its installed version. */
export function peer(packageName: string, name = packageName) {
  const manifest = join(import.meta.dirname, '../../node_modules', packageName, 'package.json');
  return `${name} ${JSON.parse(readFileSync(manifest, 'utf8')).version}`;
}

/** Every contender's samples. They take turns, so that a slow spell of the machine falls on all of them. */
export async function interleave<T, Sample>(
  contenders: Record<string, T>,
  measure: (contender: T) => Sample | Promise<Sample>,
  rounds = Number(options.rounds),
) {
  const samples: Record<string, Sample[]> = {};
  for (let round = 0; round < rounds; round++) {
    for (const [name, contender] of wantedOf(contenders)) {
      samples[name] = [...(samples[name] ?? []), await measure(contender)];
    }
  }
  return samples;
}

/** A row's results: the median of one figure of each contender's samples. */
export const medians = <Sample>(samples: Record<string, Sample[]>, figure: (sample: Sample) => number = Number) =>
  Object.fromEntries(Object.entries(samples).map(([name, list]) => [name, median(list.map(figure))]));

/** A row's results, where each contender is a function that takes one measurement. */
export const race = async (contenders: Record<string, () => number | Promise<number>>, rounds?: number) =>
  medians(await interleave(contenders, (measure) => measure(), rounds));

/** Runs of `job` for each second of this process's CPU time, after a warm-up. The job checks its own answer. */
export async function runsPerSecond(job: () => unknown, seconds = Number(options.seconds) / 2) {
  async function repeatFor(ms: number) {
    const end = performance.now() + ms;
    let runs = 0;
    // Batches grow, so that reading the clock costs a tiny job nothing.
    for (let batch = 1; runs === 0 || performance.now() < end; batch = 1 + (runs >> 3)) {
      for (let left = batch; left > 0; left--, runs++) {
        const outcome = job();
        if (outcome instanceof Promise) await outcome;
      }
    }
    return runs;
  }
  await repeatFor(seconds * 500);
  const before = process.cpuUsage();
  const runs = await repeatFor(seconds * 1000);
  const { user, system } = process.cpuUsage(before);
  return runs / ((user + system) / 1e6);
}

/** How many times better `figure` is than `other` on this row. */
export const advantage = (row: Row, figure: number, other: number) =>
  row.better === 'higher' ? figure / other : other / figure;

/** The name and figure of the row's best peer, if it has any. */
export const bestPeer = (row: Row): [string, number] | undefined =>
  Object.entries(row.results)
    .filter(([name]) => !name.startsWith('plainwire') && name !== 'floor')
    .sort(([, a], [, b]) => advantage(row, b, a) - 1)[0];

/** The row with the goal of `times` the best peer, or `shareOfFloor` of the floor's speed where that is nearer. */
export function withGoal(row: Row, times: number, shareOfFloor = 0.85): Row {
  const improve = (figure: number, factor: number) => (row.better === 'higher' ? figure * factor : figure / factor);
  const best = bestPeer(row);
  const goals: Row['goal'][] = [];
  if (best) goals.push({ value: improve(best[1], times), rule: `${times}× best peer` });
  if (row.results.floor) {
    goals.push({ value: improve(row.results.floor, shareOfFloor), rule: `${shareOfFloor * 100}% of floor` });
  }
  return { ...row, goal: goals.sort((a, b) => advantage(row, a.value, b.value) - 1)[0] };
}
