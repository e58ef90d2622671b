// Most of a large document is schemas and examples, of which a conversation needs a handful. Finding where each one
// ends is several times cheaper than decoding and parsing it, so that is put off until it is used.
import { GatewayError } from '../error.ts';
import type { Dict } from '../values.ts';

const code = (char: string): number => char.charCodeAt(0);
const [QUOTE, COMMA, COLON, OPEN, CLOSE] = [code('"'), code(','), code(':'), code('{'), code('}')];

/** How many levels below each top-level member its parts lie. Small parts are mostly ASCII, which decodes faster. */
const LEVELS = new Map(Object.entries({ components: 2, definitions: 1, paths: 1 }));
/** The top-level members that can wait. A fault in any other, which every call may need, has to show at once. */
const DEFERRED = /^(components$|definitions$|webhooks$|x-)/;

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

/** Gives what to keep of a part that has just been parsed. */
type Revise = (value: unknown, key: string) => unknown;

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

  /** The document, or else an object `depth` levels inside its top-level member `section`. */
  object(section?: string, depth = 0): Dict {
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
      const top = section ?? key;
      if (this.next() === OPEN && depth < (LEVELS.get(top) ?? 0)) object[key] = this.object(top, depth + 1);
      else this.#part(object, key, DEFERRED.test(top));
    }
    this.at++;
    return object;
  }

  #part(object: Dict, key: string, isDeferred: boolean): void {
    const start = this.at;
    const end = endOfValue(this.#bytes, this.#view, start);
    let value: unknown;
    const get = () => (value ??= this.#parse(key, start, end));
    if (isDeferred) Object.defineProperty(object, key, { get, enumerable: true, configurable: true });
    else object[key] = get();
    this.at = end;
  }

  #parse(key: string, start: number, end: number): unknown {
    try {
      return this.#revise(JSON.parse(this.#bytes.toString('utf8', start, end)), key);
    } catch {
      throw new GatewayError(`The document's "${key}", at byte ${start}, is not valid JSON.`);
    }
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
export function outline(bytes: Buffer, revise: Revise = (value) => value): Dict | undefined {
  const outliner = new Outliner(bytes, revise);
  try {
    const root = outliner.object();
    return outliner.next() === undefined ? root : undefined;
  } catch {
    return undefined;
  }
}
