import { messageOf } from '../../../jsonrpc/errors.ts';
import { stringifyExact } from '../../../jsonrpc/json.ts';
import { textContent } from '../../../protocol/shape.ts';
import type { CallToolResult, Content } from '../../../protocol/types.ts';
import { GatewayError } from '../error.ts';
import type { Dict } from '../values.ts';

export interface Reply {
  fields: Dict;
  isError?: boolean;
  attachment?: Content | undefined;
}

export function failure(error: unknown): Reply {
  const details = error instanceof GatewayError ? error.details : { hint: 'Check the arguments, or try again later.' };
  return { fields: { ok: false, error: messageOf(error), ...details }, isError: true };
}

/** Text only: clients that re-read structured content round its large integers. */
export function toResult({ fields, isError, attachment }: Reply): CallToolResult {
  const text = textContent(stringifyExact(fields));
  const content = attachment ? [text, attachment] : [text];
  return isError ? { content, isError } : { content };
}
