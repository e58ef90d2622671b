const WORD = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{N}+|\p{L}+/gu;
/** The same rule for ASCII text, which is nearly all text and is matched several times faster. */
const ASCII_WORD = /[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g;
/** Dashes and curly quotes do not count: under either rule they only separate words. */
const BEYOND_ASCII = /[^\0-\x7f\u2010-\u2022]/;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

/** Splits prose, camelCase, snake_case and paths into words, in their own case and without accents. */
export function wordsOf(text: string): string[] {
  if (!BEYOND_ASCII.test(text)) return text.match(ASCII_WORD) ?? [];
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '');
  if (!BEYOND_ASCII.test(plain)) return wordsOf(plain);
  const words = plain.match(WORD) ?? [];
  // Scripts written without spaces are matched by overlapping pairs of characters.
  return words.flatMap((word) =>
    word.length > 2 && UNSPACED.test(word) ? Array.from(word.slice(1), (_, at) => word.slice(at, at + 2)) : word,
  );
}

const IRREGULAR = new Map(
  Object.entries({
    people: 'person',
    children: 'child',
    indices: 'index',
    analyses: 'analysis',
    statuses: 'status',
    aliases: 'alias',
    news: 'newsitem',
    sent: 'send',
    paid: 'pay',
    built: 'build',
    written: 'write',
    bought: 'buy',
    sold: 'sell',
  }),
);

function singular(word: string): string {
  if (word.length > 4 && word.endsWith('ies')) return `${word.slice(0, -3)}y`;
  return word.length > 2 && /[^su]s$/.test(word) ? word.slice(0, -1) : word;
}

/** Reduces a word's plural, past tense and silent e to one key. An -ing form is often a noun, so it keeps its own. */
export function stem(word: string): string {
  const regular = IRREGULAR.get(word) ?? singular(word);
  const root = regular.length > 4 && /[^e]ed$/.test(regular) ? regular.slice(0, -2) : regular;
  return root.length > 3
    ? root.replace(/i?e$|y$/, (end) => (end === 'e' ? '' : 'i')).replace(/([a-z])\1$/, '$1')
    : root;
}

export const isPlural = (word: string): boolean => singular(word) !== word || word === 'people' || word === 'children';

/** Whether one slip of the hand (a letter added, dropped, changed, or two swapped) turns `a` into `b`. */
export function oneSlipApart(a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > 1) return false;
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const restsAgree = (skipA: number, skipB: number) => a.slice(at + skipA) === b.slice(at + skipB);
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at] && restsAgree(2, 2);
  return swapped || restsAgree(1, 1) || restsAgree(1, 0) || restsAgree(0, 1);
}
