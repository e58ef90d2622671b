/** Names are compared by this much of their start, which bounds the cost of a comparison. */
const COMPARED = 128;

/** The names that `typed` may have been meant for, nearest first and three at most. */
export function suggest(typed: string, names: Iterable<string>): string[] {
  const wanted = fold(typed);
  const tolerance = Math.max(1, Math.min(3, Math.floor(wanted.length / 3)));
  const near: [name: string, distance: number][] = [];
  for (const name of new Set(names)) {
    const folded = fold(name);
    const distance = Math.abs(folded.length - wanted.length) > tolerance ? Infinity : editDistance(wanted, folded);
    if (distance <= tolerance) near.push([name, distance]);
    else if (wanted.length >= 3 && folded.includes(wanted)) near.push([name, tolerance + folded.length]);
  }
  near.sort((one, other) => one[1] - other[1]);
  return near.slice(0, 3).map(([name]) => name);
}

/** A sentence to append to an error, with its leading space, or nothing where no name is near. */
export function didYouMean(typed: string, names: Iterable<string>): string {
  const near = suggest(typed, names).map((name) => JSON.stringify(name));
  return near.length > 0 ? ` Did you mean ${near.join(' or ')}?` : '';
}

/** A name without its case and separators: `getSum`, `get-sum` and `GET_SUM` are one name to a person. */
export const loosely = (name: string): string => name.toLowerCase().replace(/[\s_.-]/g, '');

const fold = (name: string): string => loosely(name.slice(0, COMPARED));

/** Insertions, deletions, substitutions and swaps of neighbours. */
function editDistance(one: string, other: string): number {
  let beforeLast: number[] = [];
  let last = Array.from({ length: other.length + 1 }, (_, column) => column);
  for (let row = 1; row <= one.length; row++) {
    const current = [row];
    for (let column = 1; column <= other.length; column++) {
      const swapped = one[row - 1] === other[column - 2] && one[row - 2] === other[column - 1];
      current[column] = Math.min(
        (last[column] as number) + 1,
        (current[column - 1] as number) + 1,
        (last[column - 1] as number) + (one[row - 1] === other[column - 1] ? 0 : 1),
        swapped ? (beforeLast[column - 2] as number) + 1 : Infinity,
      );
    }
    [beforeLast, last] = [last, current];
  }
  return last[other.length] as number;
}
