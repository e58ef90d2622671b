// The escapes that text picks up on its way through JSON, URLs and HTML, and the line breaks within Base64.

const ESCAPE =
  /\\(?:u[\da-f]{4}|["'\\/bfnrt])|%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}|&(?:#\d{1,5}|#x[\da-f]{1,4}|amp|lt|gt|quot|apos);|\r?\n(?<=[\w+/-]{60}\r?\n) */gi;
/** Text without this has no escapes but those of quotes, backslashes and white space, which JSON is full of. */
export const RARE_ESCAPE = /\\[u/]|%[\da-fA-F]{2}|&#?\w{2,5};|[\\\r\n](?<=[\w+/-]{60}.)/s;
export const OFTEN_ESCAPED = /["'\\\b\f\n\r\t]/;

const NAMED: Record<string, string> = {
  ...{ b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' },
  ...{ 'amp;': '&', 'lt;': '<', 'gt;': '>', 'quot;': '"', 'apos;': "'" },
};

/** `text` with one layer of escapes undone. */
export function unescaped(text: string): string {
  return text.replace(ESCAPE, meaningOf);
}

/** Gives the place in `text` of a place in `unescaped(text)`. It must be asked in rising order. */
export function placesIn(text: string): (place: number) => number {
  const escapes = text.matchAll(ESCAPE);
  let next = escapes.next().value;
  let shift = 0;
  return (place) => {
    while (next && next.index - shift < place) {
      shift += next[0].length - meaningOf(next[0]).length;
      next = escapes.next().value;
    }
    return place + shift;
  };
}

function meaningOf(sequence: string): string {
  const body = sequence.slice(1);
  if (sequence[0] === '%') return Buffer.from(body.replaceAll('%', ''), 'hex').toString();
  if (sequence[0] === '&') return NAMED[body] ?? String.fromCodePoint(Number(`0${body.slice(1, -1)}`) || 0);
  if (sequence[0] !== '\\') return '';
  return NAMED[body] ?? (body[1] ? String.fromCharCode(Number(`0x${body.slice(1)}`)) : body);
}
