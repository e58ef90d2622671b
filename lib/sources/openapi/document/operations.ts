import { messageOf } from '../../../jsonrpc/errors.ts';
import { isObject } from '../../../jsonrpc/json.ts';
import { GatewayError } from '../error.ts';
import { asDict, asList, asText, type Dict } from '../values.ts';
import { resolve } from './references.ts';

/** What listing and searching need. The rest is worked out on first use, by `contractOf`. */
export interface Operation {
  id: string;
  method: string;
  path: string;
  summary: string;
  tags: string[];
  /** The document's Operation Object, and the Path Item Object around it. */
  node: Dict;
  pathItem: Dict;
}

const MAX_OPERATIONS = 100_000;
const METHODS = new Set(['get', 'post', 'put', 'patch', 'delete', 'head', 'options', 'trace', 'query']);

function methodsOf(pathItem: Dict): [string, unknown][] {
  const standard = Object.entries(pathItem).filter(([key]) => METHODS.has(key.toLowerCase()));
  return [...standard, ...Object.entries(asDict(pathItem.additionalOperations))];
}

/** The operations under `paths`, in document order. What has to be left out is reported in `problems`. */
export function listOperations(root: Dict, problems: string[]): Operation[] {
  const operations: Operation[] = [];
  const taken = new Set<string>();
  for (const [path, item] of Object.entries(asDict(root.paths))) {
    if (path.startsWith('x-')) continue;
    let pathItem: Dict;
    try {
      pathItem = resolve(root, item);
    } catch (error) {
      problems.push(`${path} was left out: ${messageOf(error)}`);
      continue;
    }
    for (const [name, written] of methodsOf(pathItem)) {
      // References can make a small document stand for any number.
      if (operations.length + problems.length >= MAX_OPERATIONS) {
        throw new GatewayError(`Failed to load OpenAPI spec: it has more than ${MAX_OPERATIONS} operations`, {
          hint: 'Split the document.',
        });
      }
      const method = name.toUpperCase();
      if (!isObject(written) || !/^[A-Z-]+$/.test(method) || method === 'CONNECT') {
        problems.push(`${method} ${path} was left out: It is malformed.`);
        continue;
      }
      try {
        const node = resolve(root, written);
        const declared = asText(node.operationId);
        // The first keeps a duplicated id; the others get the generated one, so that each hit can be called.
        let id = declared && !taken.has(declared) ? declared : `${name.toLowerCase()}_${path.replace(/[/{}]/g, '_')}`;
        if (taken.has(id)) id += `_${operations.length}`;
        taken.add(id);
        const summary = asText(node.summary) || asText(pathItem.summary);
        operations.push({ id, method, path, summary, tags: asList(node.tags).map(String), node, pathItem });
      } catch (error) {
        problems.push(`${method} ${path} was left out: ${messageOf(error)}`);
      }
    }
  }
  return operations;
}

export const isRead = (method: string): boolean => method === 'GET' || method === 'HEAD';

/** Splits a template into text and placeholder names: the names are at the odd positions. */
export const splitTemplate = (template: string): string[] => template.split(/\{([^{}]*)\}/);

/** Many servers ignore a last slash. */
const segmentsOf = (path: string): string[] => (path.endsWith('/') ? path.slice(0, -1) : path).split('/');

/**
 * The operation that a server would route `path` to, with the values of its placeholders.
 * A literal segment wins over a placeholder, as the OpenAPI specification requires.
 */
export function route(operations: Operation[], method: string, path: string) {
  const segments = segmentsOf(path);
  let best: { operation: Operation; values: Record<string, string>; rank: string } | undefined;
  for (const operation of operations) {
    if (operation.method !== method) continue;
    const parts = segmentsOf(operation.path);
    if (parts.length !== segments.length) continue;
    const values: Record<string, string> = {};
    const fits = parts.every((part, index) => {
      const segment = segments[index] ?? '';
      if (!part.includes('{')) return part.toLowerCase() === segment.toLowerCase();
      const [before = '', name = '', after = '', ...more] = splitTemplate(part);
      values[name] = segment.slice(before.length, segment.length - after.length);
      return more.length === 0 && values[name] !== '' && segment.startsWith(before) && segment.endsWith(after);
    });
    if (!fits) continue;
    const literalness = parts.map((part) => (/^\{[^{}]*\}$/.test(part) ? 0 : part.includes('{') ? 1 : 2));
    const rank = [...literalness, Number(operation.path.endsWith('/') === path.endsWith('/'))].join('');
    if (!best || rank > best.rank) best = { operation, values, rank };
  }
  return best;
}
