// The text of a scalar in each of its styles. `parent` is the indentation of the enclosing block.
import {
  BACKSLASH,
  COLON,
  type Cursor,
  DOUBLE_QUOTE,
  GREATER,
  HASH,
  isBlank,
  isFlowIndicator,
  NEWLINE,
  SINGLE_QUOTE,
  SPACE,
  TAB,
} from './cursor.ts';

/** One line break reads as a space; each further one is kept. */
const fold = (breaks: number): string => (breaks === 1 ? ' ' : '\n'.repeat(breaks - 1));

function plainLine(cursor: Cursor, inFlow: boolean): string {
  const { text, position: start } = cursor;
  let position = start;
  let end = start;
  for (; ; position++) {
    const code = text.charCodeAt(position);
    if (code > COLON && !inFlow) end = position + 1;
    else if (code === NEWLINE) break;
    else if (code === SPACE || code === TAB) continue;
    else if (code === HASH && (end < position || position === start)) break;
    else if (inFlow && isFlowIndicator(code)) break;
    else {
      if (code === COLON) {
        const next = text.charCodeAt(position + 1);
        if (isBlank(next) || (inFlow && isFlowIndicator(next))) break;
      }
      end = position + 1;
    }
  }
  cursor.position = position;
  return text.slice(start, end);
}

export function plainScalar(cursor: Cursor, parent: number, inFlow: boolean): string {
  let value = plainLine(cursor, inFlow);
  while (cursor.code === NEWLINE) {
    const breaks = cursor.skipBreaks();
    const line = cursor.indent > parent ? plainLine(cursor, inFlow) : '';
    if (line === '') break;
    value += fold(breaks) + line;
  }
  return value;
}

const ESCAPES: Record<string, string> = {
  '0': '\0',
  a: '\x07',
  b: '\b',
  t: '\t',
  '\t': '\t',
  n: '\n',
  v: '\v',
  f: '\f',
  r: '\r',
  e: '\x1b',
  ' ': ' ',
  '"': '"',
  '/': '/',
  '\\': '\\',
  N: '\x85',
  _: '\xa0',
  L: '\u2028',
  P: '\u2029',
};
const HEX_ESCAPE = /\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})/y;

function escaped(cursor: Cursor): string {
  const simple = ESCAPES[cursor.text.charAt(cursor.position + 1)];
  if (simple !== undefined) {
    cursor.position += 2;
    return simple;
  }
  const hex = cursor.match(HEX_ESCAPE) ?? cursor.fail('unknown escape; write a backslash as \\\\ or use single quotes');
  return String.fromCodePoint(Number.parseInt(hex[0].slice(2), 16));
}

export function quotedScalar(cursor: Cursor, parent: number): string {
  const { text, position: opening, code: quote } = cursor;
  const escaper = quote === DOUBLE_QUOTE ? BACKSLASH : quote;
  const nextLine = () => {
    const breaks = cursor.skipBreaks();
    if (cursor.indent <= parent) cursor.fail('this quote is not closed; close it, or indent its other lines', opening);
    return breaks;
  };
  let value = '';
  cursor.position++;
  for (;;) {
    const start = cursor.position;
    let end = start;
    let code = text.charCodeAt(end);
    while (code !== quote && code !== escaper && code !== NEWLINE) code = text.charCodeAt(++end);
    cursor.position = end;
    if (code === NEWLINE) {
      while (end > start && isBlank(text.charCodeAt(end - 1))) end--;
      value += text.slice(start, end) + fold(nextLine());
      continue;
    }
    value += text.slice(start, end);
    const next = text.charCodeAt(end + 1);
    if (code === SINGLE_QUOTE && next === SINGLE_QUOTE) {
      value += "'";
      cursor.position += 2;
    } else if (code === quote) {
      cursor.position++;
      return value;
    } else if (next === NEWLINE) {
      cursor.position++;
      value += '\n'.repeat(nextLine() - 1);
    } else value += escaped(cursor);
  }
}

const BLOCK_HEADER = /[|>](?:([1-9])([-+])?|([-+])([1-9])?)?(?:[ \t]+#[^\n]*|[ \t]*)\n/y;

/** A `|` or `>` scalar. Leaves the cursor on the line after it. */
export function blockScalar(cursor: Cursor, parent: number): string {
  const { text } = cursor;
  const folded = cursor.code === GREATER;
  const header = cursor.match(BLOCK_HEADER) ?? cursor.fail('text must start on the line after | or >, or be quoted');
  const chomping = header[2] ?? header[3];
  const stated = header[1] ?? header[4];
  let indent = stated ? Math.max(parent, 0) + Number(stated) : -1;
  let value = '';
  let breaks = 0;
  let widestEmpty = 0;
  let previous: 'none' | 'text' | 'indented' = 'none';
  let start = cursor.position;
  for (; !cursor.endsDocument(start); breaks++) {
    let position = start;
    while (text.charCodeAt(position) === SPACE && position - start !== indent) position++;
    const spaces = position - start;
    const code = text.charCodeAt(position);
    if (code === NEWLINE) {
      widestEmpty = Math.max(widestEmpty, spaces);
      start = position + 1;
      continue;
    }
    if (spaces <= parent || spaces < indent) {
      if (code === TAB) cursor.fail('a tab cannot indent; use spaces', position);
      break;
    }
    if (indent < 0 && widestEmpty > spaces) cursor.fail('an empty line above has more spaces than this one', position);
    indent = spaces;
    const kind = isBlank(code) ? 'indented' : 'text';
    const end = text.indexOf('\n', position);
    value += folded && kind === 'text' && previous === 'text' ? fold(breaks) : '\n'.repeat(breaks);
    value += text.slice(position, end);
    previous = kind;
    breaks = 0;
    start = end + 1;
  }
  cursor.startLine(start);
  if (chomping === '+') return value + '\n'.repeat(breaks);
  return chomping === '-' || previous === 'none' ? value : `${value}\n`;
}
