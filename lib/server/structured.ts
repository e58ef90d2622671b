// Structured content travels twice, as data and as text. This serialises it once for both.
import { type JsonObject, stringifyExact } from '../jsonrpc/json.ts';
import { Serialised } from '../jsonrpc/messages.ts';
import { textContent } from '../protocol/shape.ts';
import type { TextContent } from '../protocol/types.ts';

/** The text blocks that repeat their result's structured content. */
const copies = new WeakSet<TextContent>();

export function dataAsText(data: unknown): TextContent {
  const block = textContent(stringifyExact(data));
  copies.add(block);
  return block;
}

/** The result as JSON text where the text of its data is at hand, or else as it is. */
export function reusingText(result: JsonObject): object {
  const block = result.structuredContent !== undefined && (result.content as TextContent[] | undefined)?.[0];
  if (!block || !copies.has(block)) return result;
  const rest = stringifyExact({ ...result, structuredContent: undefined });
  return new Serialised(`${rest.slice(0, -1)},"structuredContent":${block.text}}`);
}
