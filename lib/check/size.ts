import { type JsonObject, stringifyExact } from '../jsonrpc/json.ts';

/** A rough figure, since each model counts in its own way. */
export const BYTES_PER_TOKEN = 4;

export function sizeOf(tools: JsonObject[]) {
  const bytes = Buffer.byteLength(stringifyExact(tools));
  return { count: tools.length, bytes, tokens: Math.round(bytes / BYTES_PER_TOKEN) };
}
