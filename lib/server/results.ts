// The two commonest tool results, made so that they can be serialised with less work than any object.
import { type JsonObject, stringifyExact } from '../jsonrpc/json.ts';
import { Serialised } from '../jsonrpc/messages.ts';
import { textContent } from '../protocol/shape.ts';
import type { CallToolResult, TextContent } from '../protocol/types.ts';

/** The JSON that stands before and after the text of a `TextResult`. */
export type Frame = [before: string, after: string];

/** One text and nothing else. All of them are shaped alike, so the JSON around the text is made once. */
export class TextResult implements CallToolResult {
  content: [TextContent];

  constructor(text: string) {
    this.content = [textContent(text)];
  }

  static frame(shape: (result: TextResult) => object): Frame {
    const json = JSON.stringify(shape(new TextResult('')));
    const at = json.indexOf('""');
    return [json.slice(0, at), json.slice(at + 2)];
  }

  within(frame: Frame): Serialised {
    return new Serialised(frame[0] + JSON.stringify(this.content[0].text) + frame[1]);
  }
}

/** The text blocks that repeat their result's structured content. */
const copies = new WeakSet<TextContent>();

export function dataAsText(data: unknown): TextContent {
  const block = textContent(stringifyExact(data));
  copies.add(block);
  return block;
}

/** Structured content travels twice, as data and as text. This serialises it once, where that text is at hand. */
export function reusingText(result: JsonObject): object {
  const block = result.structuredContent !== undefined && (result.content as TextContent[] | undefined)?.[0];
  if (!block || !copies.has(block)) return result;
  const rest = stringifyExact({ ...result, structuredContent: undefined });
  return new Serialised(`${rest.slice(0, -1)},"structuredContent":${block.text}}`);
}
