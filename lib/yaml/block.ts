// Values that indentation shapes. Each method leaves the cursor on the first token of a later line.
import { COLON, type Cursor, DASH, GREATER, PIPE, QUESTION } from './cursor.ts';
import { FlowReader } from './flow.ts';
import type { Key, Mapping, Nodes, Properties } from './nodes.ts';
import { blockScalar } from './scalars.ts';

/**
 * What a node follows. After `-`, `?` and a lone `:` a collection may start on the same line; under a key, a list may
 * line up with the key.
 */
type After = 'document' | 'dash' | 'key' | 'explicit';

export class BlockReader {
  readonly #cursor: Cursor;
  readonly #nodes: Nodes;
  readonly #flow: FlowReader;

  constructor(cursor: Cursor, nodes: Nodes) {
    this.#cursor = cursor;
    this.#nodes = nodes;
    this.#flow = new FlowReader(cursor, nodes);
  }

  /** `outer` holds the anchor and tag found on earlier lines, which belong to a mapping and not to its first key. */
  node(parent: number, after: After, outer?: Properties): unknown {
    const cursor = this.#cursor;
    const nodes = this.#nodes;
    cursor.skip();
    const { position: start, startsLine, afterTab } = cursor;
    const column = start - cursor.lineStart;
    if (startsLine && cursor.indent <= parent) {
      const linedUp = cursor.indent === parent && (after === 'key' || after === 'explicit') && cursor.at(DASH);
      return linedUp && !afterTab
        ? nodes.complete(this.#sequence(column), false, outer)
        : nodes.complete('', true, outer);
    }
    const mayOpen = startsLine || after === 'dash' || after === 'explicit';
    if (cursor.at(DASH) || cursor.at(QUESTION)) {
      this.#checkOpening(mayOpen, afterTab, start);
      return nodes.complete(cursor.code === DASH ? this.#sequence(column) : this.#mapping(column), false, outer);
    }
    const inner = nodes.properties(false);
    if (inner && cursor.startsLine) return this.node(parent, after, nodes.combine(outer, inner));
    const first = cursor.code;
    if (first === PIPE || first === GREATER) {
      const value = nodes.complete(blockScalar(cursor, parent), false, nodes.combine(outer, inner));
      cursor.skip();
      return value;
    }
    const node = this.#flow.read(first, parent, false);
    if (this.#atColon(start)) {
      this.#checkOpening(mayOpen, afterTab, start);
      const key = nodes.key(this.#flow.complete(first, node, inner), start);
      return nodes.complete(this.#mapping(column, key, start), false, outer);
    }
    if (!cursor.startsLine) cursor.fail('unexpected text after the value; quote the whole value');
    return this.#flow.complete(first, node, nodes.combine(outer, inner));
  }

  /** Whether what was read from `start` is followed by a colon, which makes it a key. */
  #atColon(start: number): boolean {
    const cursor = this.#cursor;
    if (!cursor.at(COLON) || (cursor.startsLine && cursor.position !== start)) return false;
    if (cursor.lineStart > start) cursor.fail('this key continues the value above; check the indentation, or quote it');
    return true;
  }

  #checkOpening(mayOpen: boolean, afterTab: boolean, start: number): void {
    const cursor = this.#cursor;
    if (!mayOpen) cursor.fail(`"${cursor.text[cursor.position]} " cannot appear in this value; quote the value`);
    if (afterTab) cursor.fail('a tab cannot indent; use spaces', start);
  }

  /** Whether the line at the cursor is another entry of the collection at `column`. */
  #continues(column: number): boolean {
    const cursor = this.#cursor;
    if (cursor.indent >= 0 && cursor.afterTab) cursor.fail('a tab cannot indent; use spaces');
    if (cursor.indent > column) cursor.fail('this line does not line up with those above; check its indentation');
    return cursor.indent === column;
  }

  #sequence(column: number): unknown[] {
    const items: unknown[] = [];
    this.#nodes.open();
    do {
      this.#cursor.position++;
      items.push(this.node(column, 'dash'));
    } while (this.#continues(column) && this.#cursor.at(DASH));
    return this.#nodes.close(items);
  }

  #mapping(column: number, firstKey?: Key, start = 0): Mapping {
    const mapping: Mapping = {};
    this.#nodes.open();
    if (firstKey === undefined) this.#entry(mapping, column);
    else this.#nodes.set(mapping, firstKey, this.#afterIndicator(column, 'key'), start);
    while (this.#continues(column)) this.#entry(mapping, column);
    return this.#nodes.close(mapping);
  }

  #entry(mapping: Mapping, column: number): void {
    const cursor = this.#cursor;
    const nodes = this.#nodes;
    const start = cursor.position;
    if (cursor.at(QUESTION)) {
      const key = nodes.key(this.#afterIndicator(column, 'explicit'), start);
      const hasValue = this.#continues(column) && cursor.at(COLON);
      nodes.set(mapping, key, hasValue ? this.#afterIndicator(column, 'explicit') : null, start);
      return;
    }
    const properties = nodes.properties(false);
    const first = cursor.code;
    const node = properties && cursor.startsLine ? undefined : this.#flow.read(first, column, false);
    if (node === undefined || !this.#atColon(start)) cursor.fail('expected "key: value" on this line', start);
    const key = nodes.key(this.#flow.complete(first, node, properties), start);
    nodes.set(mapping, key, this.#afterIndicator(column, 'key'), start);
  }

  #afterIndicator(column: number, after: After): unknown {
    this.#cursor.position++;
    return this.node(column, after);
  }
}
