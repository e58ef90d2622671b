import { messageOf } from '../../../jsonrpc/errors.ts';
import { stringifyExact } from '../../../jsonrpc/json.ts';
import { textContent } from '../../../protocol/shape.ts';
import type { CallToolResult, Content } from '../../../protocol/types.ts';
import { GatewayError } from '../error.ts';
import type { Dict } from '../values.ts';

export interface Reply {
  fields: Dict;
  /** A last field, `data`, that is already JSON. */
  dataJson?: string;
  isError?: boolean;
  attachment?: Content | undefined;
}

/** A response is the bulk of a reply, and is serialised only once. */
export const withData = (fields: Dict, dataJson: string): string =>
  `${stringifyExact(fields).slice(0, -1)},"data":${dataJson}}`;

export function failure(error: unknown): Reply {
  const details = error instanceof GatewayError ? error.details : { hint: 'Check the arguments, or try again later.' };
  return { fields: { ok: false, error: messageOf(error), ...details }, isError: true };
}

/** Text only: clients that re-read structured content round its large integers. */
export function toResult({ fields, dataJson, isError, attachment }: Reply): CallToolResult {
  const text = textContent(dataJson ? withData(fields, dataJson) : stringifyExact(fields));
  const content = attachment ? [text, attachment] : [text];
  return isError ? { content, isError } : { content };
}
