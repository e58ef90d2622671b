import { isUtf8 } from 'node:buffer';
import { messageOf } from '../../../jsonrpc/errors.ts';
import { parseExact } from '../../../jsonrpc/json.ts';
import type { Content } from '../../../protocol/types.ts';
import { essence, isJsonType } from '../document/media.ts';
import type { HttpResponse } from '../net/exchange.ts';
import { type Concealer, HIDDEN } from '../secrets.ts';
import type { Dict } from '../values.ts';
import { isSimpleJson } from './simple-json.ts';

const TEXT = /^text\/|[/+](xml|yaml|x-yaml|javascript|x-www-form-urlencoded|graphql|jsonl|x-ndjson|json-seq)$/;
const BINARY = /^(image|audio|video|font)\/|\/(pdf|zip|gzip)$/;
const IMAGE = /^image\/(png|jpeg|gif|webp)$/;
const NOTEWORTHY =
  /^(link|location|etag|content-range|retry-after|www-authenticate|deprecation|sunset)$|rate-?limit|quota|page|pagina|cursor|total|next|continuation/;

export interface Reading {
  status: number;
  headers: Dict;
  /** A function, since JSON that is passed on whole need not be parsed. */
  data: () => unknown;
  /** The response's own text, where it is compact JSON with nothing to hide. */
  json?: string | undefined;
  /** The bytes of a response that is not text. */
  attachment?: Content;
}

const utf8 = new TextDecoder();

function decode(body: Buffer, contentType: string): string {
  const charset = /charset="?(?!utf-8)([\w-]+)/i.exec(contentType)?.[1];
  try {
    return (charset ? new TextDecoder(charset) : utf8).decode(body);
  } catch {
    return utf8.decode(body);
  }
}

function attach(body: Buffer, mimeType: string, uri: string): Content {
  const data = body.toString('base64');
  if (IMAGE.test(mimeType)) return { type: 'image', mimeType, data };
  if (mimeType.startsWith('audio/')) return { type: 'audio', mimeType, data };
  return { type: 'resource', resource: { uri, mimeType, blob: data } };
}

function readJson(text: string, concealer: Concealer, warnings: string[]): Pick<Reading, 'data' | 'json'> {
  let data: unknown;
  if (isSimpleJson(text) && !concealer.finds(text)) return { data: () => (data ??= parseExact(text)), json: text };
  try {
    data = parseExact(text);
    // An escape could disguise a secret.
    if (text.includes('\\') || concealer.finds(text)) data = concealer.inValue(data);
    else if (!text.includes('\n')) return { data: () => data, json: text };
  } catch (error) {
    const reason = error instanceof SyntaxError ? 'It is not valid JSON' : messageOf(error);
    warnings.push(`The response is shown as text. ${reason}.`);
    data = concealer.inText(text);
  }
  return { data: () => data };
}

/** Decodes a response by its own content type, whatever the document promised, and takes secrets out of it. */
export function readResponse(
  response: HttpResponse,
  concealer: Concealer,
  binaryBytes: number,
  warnings: string[],
): Reading {
  const { status, body, url } = response;
  const headers: Dict = {};
  for (const name in response.headers) {
    headers[name] = name === 'set-cookie' ? HIDDEN : concealer.inText(String(response.headers[name]));
  }
  const contentType = response.headers['content-type'] ?? '';
  const type = concealer.inText(essence(contentType)) || 'application/octet-stream';
  if (isJsonType(type)) {
    if (body.length === 0) return { status, headers, data: () => null };
    const { data, json } = readJson(decode(body, contentType), concealer, warnings);
    return { status, headers, data, json };
  }
  if (body.length === 0 || TEXT.test(type) || (!BINARY.test(type) && isUtf8(body) && !body.includes(0))) {
    const text = concealer.inText(decode(body, contentType));
    return { status, headers, data: () => text };
  }
  const data = () => ({ contentType: type, bytes: body.length });
  if (body.length > binaryBytes) warnings.push(`The content is left out: it is larger than ${binaryBytes} bytes.`);
  else if (concealer.findsInBytes(body)) warnings.push('The content is left out: it holds a credential.');
  else return { status, headers, data, attachment: attach(body, type, concealer.inText(url.origin + url.pathname)) };
  return { status, headers, data };
}

/** The headers that tell a caller how to go on: paging, rate limits and the like. */
export function noteworthy(headers: Dict): Dict | undefined {
  const names = Object.keys(headers).filter((name) => NOTEWORTHY.test(name));
  return names.length > 0 ? Object.fromEntries(names.map((name) => [name, headers[name]])) : undefined;
}
