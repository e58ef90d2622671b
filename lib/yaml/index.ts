import { BlockReader } from './block.ts';
import { Cursor, END } from './cursor.ts';
import { Nodes, type YamlOptions } from './nodes.ts';

export { YamlError } from './cursor.ts';
export type { YamlOptions };

const DIRECTIVE = /%(?:YAML[ \t]+(1\.\d+)|TAG[ \t]+(!(?:[\w-]*!)?)[ \t]+(\S+)|(?!(?:YAML|TAG)\s)[^\n]+)/y;
const DOCUMENT_START = /---/y;
const DOCUMENT_END = /\.\.\./y;

/**
 * Reads one YAML 1.2 document under the core schema, with merge keys. An integer that a double cannot hold becomes a
 * bigint, and a text with no document gives `null`. Throws `YamlError` for anything else.
 */
export function parseYaml(text: string, options: YamlOptions = {}): unknown {
  const cursor = new Cursor(text);
  const nodes = new Nodes(cursor, options);
  const marker = (pattern: RegExp) => cursor.indent < 0 && cursor.match(pattern) !== null;
  const hasDirectives = readDirectives(cursor, nodes.tagHandles);
  if (!marker(DOCUMENT_START) && hasDirectives) cursor.fail('a line of --- must follow the % directives');
  const value = new BlockReader(cursor, nodes).node(-1, 'document');
  if (cursor.indent >= 0) cursor.fail('this line belongs to no value above; check its indentation');
  while (marker(DOCUMENT_END)) cursor.skip();
  if (cursor.code !== END) cursor.fail('a second document starts here; keep one document in each file');
  return value;
}

function readDirectives(cursor: Cursor, tagHandles: Map<string, string>): boolean {
  let found = false;
  let hasVersion = false;
  for (cursor.skip(); cursor.position === cursor.lineStart && cursor.text[cursor.position] === '%'; found = true) {
    const start = cursor.position;
    const [directive, version, handle, prefix] = cursor.match(DIRECTIVE) ?? [];
    cursor.skip();
    if (!directive || !cursor.startsLine || (version && hasVersion)) {
      cursor.fail('expected one "%YAML 1.2" or "%TAG !handle! prefix"', start);
    }
    if (version) hasVersion = true;
    if (handle && prefix) tagHandles.set(handle, prefix);
  }
  return found;
}
