// Values that indentation does not shape: `[lists]`, `{mappings}`, aliases, and plain and quoted scalars.
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  type Cursor,
  DASH,
  DOUBLE_QUOTE,
  endsFlowEntry,
  OPEN_BRACKET,
  opensFlow,
  QUESTION,
  SINGLE_QUOTE,
  STAR,
} from './cursor.ts';
import type { Mapping, Nodes, Properties } from './nodes.ts';
import { plainScalar, quotedScalar } from './scalars.ts';

const RESERVED = new Uint8Array(128);
for (const character of ',]}#|>%@`') RESERVED[character.charCodeAt(0)] = 1;

const isQuote = (code: number) => code === DOUBLE_QUOTE || code === SINGLE_QUOTE;

export class FlowReader {
  readonly #cursor: Cursor;
  readonly #nodes: Nodes;

  constructor(cursor: Cursor, nodes: Nodes) {
    this.#cursor = cursor;
    this.#nodes = nodes;
  }

  /** Reads the node that starts with `first`, short of its meaning, which `complete` gives. Stops at the next token. */
  read(first: number, parent: number, inFlow: boolean): unknown {
    const cursor = this.#cursor;
    let node: unknown;
    if (isQuote(first)) node = quotedScalar(cursor, parent);
    else if (opensFlow(first)) node = this.#collection(parent);
    else if (first === STAR) node = this.#nodes.alias();
    else if (inFlow && endsFlowEntry(first)) node = '';
    else if ((first < 128 && RESERVED[first]) || cursor.at(DASH, inFlow) || cursor.at(QUESTION, inFlow)) {
      cursor.fail(`a value cannot start with ${String.fromCharCode(first)} here; quote it`);
    } else node = plainScalar(cursor, parent, inFlow);
    cursor.skip();
    return node;
  }

  complete(first: number, node: unknown, properties: Properties | undefined): unknown {
    if (first !== STAR) return this.#nodes.complete(node, !isQuote(first) && !opensFlow(first), properties);
    return properties ? this.#cursor.fail('an alias cannot have an anchor or tag') : node;
  }

  #collection(parent: number): unknown {
    const cursor = this.#cursor;
    const opening = cursor.position;
    const closer = cursor.code === OPEN_BRACKET ? CLOSE_BRACKET : CLOSE_BRACE;
    const collection: Mapping | unknown[] = closer === CLOSE_BRACKET ? [] : {};
    this.#nodes.open();
    do {
      cursor.position++;
      if (this.#next(parent, opening) === closer) break;
      if (endsFlowEntry(cursor.code)) cursor.fail(`expected a value or ${String.fromCharCode(closer)}`);
      this.#entry(collection, parent, opening);
    } while (this.#next(parent, opening) === COMMA);
    if (cursor.code !== closer) cursor.fail(`expected a comma or ${String.fromCharCode(closer)}`);
    cursor.position++;
    return this.#nodes.close(collection);
  }

  /** The next token inside brackets. A closing bracket may line up with its key, as people write JSON. */
  #next(parent: number, opening: number): number {
    const cursor = this.#cursor;
    cursor.skip();
    const { code, indent } = cursor;
    if (cursor.startsLine && indent <= parent) {
      const closes = code === CLOSE_BRACKET || code === CLOSE_BRACE;
      if (!closes || indent < parent) cursor.fail('this bracket is not closed; close it, or indent its lines', opening);
    }
    return code;
  }

  #entry(collection: Mapping | unknown[], parent: number, opening: number): void {
    const cursor = this.#cursor;
    const nodes = this.#nodes;
    const start = cursor.position;
    const explicit = cursor.at(QUESTION, true);
    if (explicit) cursor.position++;
    const properties = this.#properties(parent, opening);
    const first = cursor.code;
    const node = this.complete(first, this.read(first, parent, true), properties);
    // After a quote or a bracket the colon needs no space, as in JSON.
    const adjacent = isQuote(first) || opensFlow(first);
    const hasValue = this.#next(parent, opening) === COLON && (adjacent || cursor.at(COLON, true));
    if (!Array.isArray(collection)) {
      nodes.set(collection, nodes.key(node, start), hasValue ? this.#value(parent, opening) : null, start);
    } else if (hasValue || explicit) {
      if (!explicit && cursor.lineStart > start) cursor.fail('a key and its colon must be on one line', start);
      const pair = {};
      nodes.open();
      nodes.set(pair, nodes.key(node, start), hasValue ? this.#value(parent, opening) : null, start);
      collection.push(nodes.close(pair));
    } else collection.push(node);
  }

  #properties(parent: number, opening: number): Properties | undefined {
    this.#next(parent, opening);
    const properties = this.#nodes.properties(true);
    if (properties) this.#next(parent, opening);
    return properties;
  }

  #value(parent: number, opening: number): unknown {
    this.#cursor.position++;
    const properties = this.#properties(parent, opening);
    const first = this.#cursor.code;
    return this.complete(first, this.read(first, parent, true), properties);
  }
}
