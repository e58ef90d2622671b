// Most of a large document is schemas and examples, of which a conversation needs a handful. Finding where each one
// ends is several times cheaper than decoding and parsing it, so that is put off until it is used.
import { GatewayError } from '../error.ts';
import { asDict, type Dict } from '../values.ts';

const code = (char: string): number => char.charCodeAt(0);
const [QUOTE, COMMA, COLON, OPEN, CLOSE] = [code('"'), code(','), code(':'), code('{'), code('}')];

/** How many levels below each top-level member its parts lie. Small parts are mostly ASCII, which decodes faster. */
const LEVELS = new Map(Object.entries({ components: 2, definitions: 1, paths: 1 }));

function endOfString(bytes: Uint8Array, start: number): number {
  let at = start;
  for (; at < bytes.length && bytes[at] !== 34; at++) if (bytes[at] === 92) at++;
  return at;
}

/** Whether the string at `at` is a `$ref` that may lead to another file. */
function leadsOut(bytes: Uint8Array, at: number): boolean {
  if (bytes[at + 1] !== 36 || bytes[at + 2] !== 114 || bytes[at + 5] !== QUOTE) return false;
  while (bytes[at + 6] === 32 || bytes[at + 6] === COLON) at++;
  return bytes[at + 6] !== OPEN && bytes[at + 7] !== 35;
}

/** The position of the comma or brace that ends the value at `start`. The numbers are ASCII codes. */
function endOfValue(bytes: Uint8Array, view: DataView, start: number): number {
  const { length } = bytes;
  for (let at = start, depth = 0; at < length; at++) {
    const byte = bytes[at];
    // Half of a document is indentation, which is skipped four spaces at a time.
    if (byte === 10) while (at + 5 < length && view.getInt32(at + 1) === 0x20202020) at += 4;
    else if (byte === 34) {
      if (leadsOut(bytes, at)) throw new SyntaxError();
      at = endOfString(bytes, at + 1);
    } else if (byte === 123 || byte === 91) depth++;
    else if (byte === 125 || byte === 93 ? depth-- === 0 : byte === 44 && depth === 0) return at;
  }
  return length;
}

/** Changes an object in place. It is given each part as it is parsed, under its key. */
type Revise = (part: Dict) => void;

class Outliner {
  at = 0;
  readonly #bytes: Buffer;
  readonly #view: DataView;
  readonly #revise: Revise;

  constructor(bytes: Buffer, revise: Revise) {
    this.#revise = revise;
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  next(): number | undefined {
    while ((this.#bytes[this.at] as number) <= 32) this.at++;
    return this.#bytes[this.at];
  }

  object(levelsBelow: (key: string) => number): Dict {
    const object: Dict = Object.create(null);
    this.#expect(OPEN);
    for (let isFirst = true; this.next() !== CLOSE; isFirst = false) {
      if (!isFirst) this.#expect(COMMA);
      const start = this.at;
      this.#expect(QUOTE);
      this.at = endOfString(this.#bytes, this.at) + 1;
      const key: string = JSON.parse(this.#bytes.toString('utf8', start, this.at));
      if (key === '$ref') throw new SyntaxError();
      this.#expect(COLON);
      const levels = this.next() === OPEN ? levelsBelow(key) : 0;
      if (levels > 0) object[key] = this.object(() => levels - 1);
      else this.#defer(object, key);
    }
    this.at++;
    return object;
  }

  #defer(object: Dict, key: string): void {
    const start = this.at;
    const end = endOfValue(this.#bytes, this.#view, start);
    let part: Dict | undefined;
    const get = () => {
      part ??= this.#parse(key, start, end);
      return part[key];
    };
    Object.defineProperty(object, key, { get, enumerable: true, configurable: true });
    this.at = end;
  }

  #parse(key: string, start: number, end: number): Dict {
    const part: Dict = Object.create(null);
    try {
      part[key] = JSON.parse(this.#bytes.toString('utf8', start, end));
    } catch {
      throw new GatewayError(`The document's "${key}", at byte ${start}, is not valid JSON.`);
    }
    this.#revise(part);
    return part;
  }

  #expect(byte: number): void {
    if (this.next() !== byte) throw new SyntaxError();
    this.at++;
  }
}

/**
 * A JSON document whose components are parsed on first use. Gives nothing for one that has to be read whole: it is
 * not plain JSON, or it refers to other files.
 */
export function outline(bytes: Buffer, revise: Revise = () => {}): Dict | undefined {
  const outliner = new Outliner(bytes, revise);
  try {
    const root = outliner.object((key) => LEVELS.get(key) ?? 0);
    if (outliner.next() !== undefined) return undefined;
    // A fault in what every call needs has to show now.
    for (const key of Object.keys(root)) if (!/^(x-|webhooks$)/.test(key)) void root[key];
    Object.values(asDict(root.paths));
    return root;
  } catch {
    return undefined;
  }
}
