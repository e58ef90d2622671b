import { didYouMean } from './suggest.ts';

/** A sentence about the first option that is set and is not `known`, which would otherwise be ignored in silence. */
export function unknownOption(owner: string, options: object, known: readonly string[]): string | undefined {
  for (const name in options) {
    if (known.includes(name) || (options as Record<string, unknown>)[name] === undefined) continue;
    return `${owner} has no option ${JSON.stringify(name)}.${didYouMean(name, known) || ` It has ${known.join(', ')}.`}`;
  }
  return undefined;
}
