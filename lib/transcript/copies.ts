// Finds known values in text, as they are or encoded, in one pass for all of them.
import { OFTEN_ESCAPED, placesIn, RARE_ESCAPE, unescaped } from './escapes.ts';

/** A shorter value may come again by chance. It is also the length of the head by which a spelling is looked up. */
export const MIN_LENGTH = 6;
/** So many bytes identify a value in Base64 or hex, where the whole run around them counts as the copy. */
const PACKED_BYTES = 48;
/** Six within a string, and that of the message around it. */
const MAX_ESCAPINGS = 7;
/** Comparisons for each character of a text. Only values and a text that were made to look alike need more. */
const MAX_EFFORT = 100;

export interface Spelling {
  text: string;
  /** Whether it is Base64 or hex. */
  isPacked: boolean;
  /** That of the value. */
  name: string;
}

export interface Copy {
  start: number;
  end: number;
  name: string;
}

/** What to look for to find `value`. Escapes are undone in the text instead, since no two programs agree on them. */
export function spellingsOf(value: string, name: string): Spelling[] {
  if (value.length < MIN_LENGTH) return [];
  // The value may itself be escaped, or be Basic credentials, in which some services take their key as the user.
  // A quote before the colon shows that it is JSON, as in the head of a JWT.
  const undone = new Set([value]);
  for (const text of undone) if (undone.size <= MAX_ESCAPINGS) undone.add(unescaped(text));
  const [, user = '', password = ''] =
    /^([!#-9;-~]*):([^\p{Cc}\ufffd]*)$/u.exec(`${Buffer.from(value, 'base64')}`) ?? [];
  const plain = distinct([...undone, password, user.length < 20 ? '' : user]);

  const escaped = plain.flatMap((text) => {
    const head = text.slice(0, PACKED_BYTES).replace(/\p{Cs}/gu, '');
    const inForm = `${new URLSearchParams([['', head]])}`.slice(1);
    return [head, JSON.stringify(head).slice(1, -1), encodeURIComponent(head), inForm];
  });
  const hex = Buffer.from(value).toString('hex', 0, PACKED_BYTES);
  const packed = [...distinct([...escaped, ...inBase64(value)]).flatMap(inBase64), hex, hex.toUpperCase()];
  const spelt = (texts: string[], isPacked: boolean) => distinct(texts).map((text) => ({ text, isPacked, name }));
  return [...spelt([...plain, ...plain.map((text) => text.replaceAll(' ', '+'))], false), ...spelt(packed, true)];
}

function distinct(texts: string[]): string[] {
  return [...new Set(texts)].filter(({ length }) => length >= MIN_LENGTH);
}

/** At each alignment and in both alphabets, the digits that do not depend on what stands around `text`. */
function inBase64(text: string): string[] {
  const bytes = Buffer.from(`  ${text}`);
  const end = Math.min(bytes.length, PACKED_BYTES);
  return [0, 1, 2].flatMap((shift) => {
    const all = bytes.toString('base64url', 2 - shift, end);
    const digits = all.slice(Math.ceil((shift * 4) / 3), Math.floor(((end - 2 + shift) * 4) / 3));
    return [digits, digits.replaceAll('-', '+').replaceAll('_', '/')];
  });
}

/** The search of Wu and Manber: the last three characters of a window say how far it can move and miss no head. */
export class CopyFinder {
  readonly #moves = new Uint8Array(2 ** 15).fill(MIN_LENGTH - 2);
  /** By their heads, the longest first. */
  readonly #spellings = new Map<string, Spelling[]>();
  #hasOftenEscaped = false;

  add(spellings: Spelling[]): void {
    for (const spelling of spellings) {
      const { text } = spelling;
      const alike = this.#spellings.get(text.slice(0, MIN_LENGTH)) ?? [];
      alike.splice(alike.findLastIndex((other) => other.text.length >= text.length) + 1, 0, spelling);
      this.#spellings.set(text.slice(0, MIN_LENGTH), alike);
      this.#hasOftenEscaped ||= OFTEN_ESCAPED.test(text);
      for (let move = 0; move < MIN_LENGTH - 2; move++) {
        const slot = hashBefore(text, MIN_LENGTH - move);
        this.#moves[slot] = Math.min(move, this.#moves[slot] as number);
      }
    }
  }

  /** In order, and none within or across another. */
  find(text: string, escapings = MAX_ESCAPINGS): Copy[] {
    const copies = this.#asSpelt(text);
    const inner = escapings > 0 && (this.#hasOftenEscaped || RARE_ESCAPE.test(text)) ? unescaped(text) : text;
    const within = inner === text ? [] : this.find(inner, escapings - 1);
    if (within.length === 0) return copies;
    const placeOf = placesIn(text);
    for (const { start, end, name } of within) copies.push({ start: placeOf(start), end: placeOf(end), name });
    const joined: Copy[] = [];
    for (const copy of copies.sort((one, other) => one.start - other.start)) join(joined, copy);
    return joined;
  }

  #asSpelt(text: string): Copy[] {
    const copies: Copy[] = [];
    const moves = this.#moves;
    let effortLeft = MAX_EFFORT * (text.length + 1000);
    let free = 0;
    for (let at = 0, move = 0; at + MIN_LENGTH <= text.length; at += move || 1) {
      move = moves[hashBefore(text, at + MIN_LENGTH)] as number;
      if (move > 0) continue;
      for (const { text: wanted, isPacked, name } of this.#spellings.get(text.slice(at, at + MIN_LENGTH)) ?? []) {
        let start = at;
        let end = at + wanted.length;
        if (end <= free) break;
        // From the end, since tokens of one kind start alike.
        let left = wanted.length;
        while (left > 0 && wanted.charCodeAt(left - 1) === text.charCodeAt(at + left - 1)) left--;
        effortLeft -= wanted.length - left + 1;
        if (effortLeft < 0) return join(copies, { start, end: text.length, name });
        if (left > 0) continue;
        while (isPacked && start > free && /[\w+/-]/.test(text.charAt(start - 1))) start--;
        if (isPacked) end += (/^[\w+/-]*={0,2}/.exec(text.slice(end)) as [string])[0].length;
        join(copies, { start, end, name });
        free = end;
      }
    }
    return copies;
  }
}

/** Adds a copy that starts no earlier than the last, or makes one of the two where they overlap. */
function join(copies: Copy[], copy: Copy): Copy[] {
  const last = copies.at(-1);
  if (last && copy.start < last.end) last.end = Math.max(last.end, copy.end);
  else copies.push(copy);
  return copies;
}

function hashBefore(text: string, end: number): number {
  return ((text.charCodeAt(end - 3) << 10) ^ (text.charCodeAt(end - 2) << 5) ^ text.charCodeAt(end - 1)) & 0x7fff;
}
