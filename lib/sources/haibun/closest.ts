import type { Step } from './steps.ts';

const SUGGESTIONS = 3;

/** The steps whose words are most like those of a statement, by the pairs of letters that they share. */
export function closestSteps(statement: string, steps: Step[]): Step[] {
  const wanted = letterPairs(statement.replace(/"[^"]*"/g, ''));
  return steps
    .map((step) => {
      const pairs = letterPairs((step.wordings[0] ?? '').replace(/\{[^}]*\}/g, ''));
      const shared = [...pairs].filter((pair) => wanted.has(pair)).length;
      // The statement's own length does not count against a step, since it holds the arguments too.
      return { step, score: shared / (pairs.size + 4) };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, SUGGESTIONS)
    .map(({ step }) => step);
}

function letterPairs(text: string): Set<string> {
  const words = text.toLowerCase().match(/\p{L}+/gu) ?? [];
  return new Set(words.flatMap((word) => ` ${word}`.split('').map((letter, at) => letter + (word[at] ?? ' '))));
}
