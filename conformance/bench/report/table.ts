import { advantage, bestPeer } from '../harness/measure.ts';
import type { Row } from '../row.ts';

export const figure = (value: number) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

export const missesGoal = (row: Row) => !!row.goal && advantage(row, row.results.plainwire, row.goal.value) < 1;

function lead(row: Row, other: number | undefined, show: (ratio: number) => string) {
  return other && row.results.plainwire ? show(advantage(row, row.results.plainwire, other)) : '';
}

function verdict(row: Row) {
  if (!row.goal || row.results.plainwire === undefined) return '';
  return `${missesGoal(row) ? '**missed**' : 'met'}: ${figure(row.goal.value)} (${row.goal.rule})`;
}

/** The rows as a Markdown table, padded so that it also reads well in a terminal. Empty columns are left out. */
export function table(rows: Row[]) {
  const contenders = new Set(['plainwire', 'floor', ...rows.flatMap((row) => Object.keys(row.results))]);
  const result = (name: string) => (row: Row) => (name in row.results ? figure(row.results[name]) : '');
  const cellsByHeading: Record<string, (row: Row) => string> = {
    Work: (row) => row.work,
    Unit: (row) => row.unit,
    ...Object.fromEntries([...contenders].map((name) => [name, result(name)])),
    'Against best peer': (row) => lead(row, bestPeer(row)?.[1], (ratio) => `${figure(ratio)}×`),
    'Of floor': (row) => lead(row, row.results.floor, (ratio) => `${Math.round(ratio * 100)}%`),
    'p50, p99 (ms)': ({ latency }) => (latency ? `${figure(latency.p50)}, ${figure(latency.p99)}` : ''),
    Goal: verdict,
  };
  const columns = Object.entries(cellsByHeading)
    .map(([heading, cell]) => ({ heading, cells: rows.map(cell) }))
    .filter(({ cells }) => cells.some(Boolean))
    .map(({ heading, cells }) => {
      const width = Math.max(heading.length, ...cells.map((cell) => cell.length));
      return ['Work', 'Unit', 'Goal'].includes(heading)
        ? [heading, '-'.repeat(width), ...cells].map((cell) => cell.padEnd(width))
        : [heading, ':'.padStart(width, '-'), ...cells].map((cell) => cell.padStart(width));
    });
  return (columns[0] ?? []).map((_, line) => `| ${columns.map((column) => column[line]).join(' | ')} |`).join('\n');
}
