import { isObject, parseExact, stringifyExact } from '../../../jsonrpc/json.ts';
import type { Contract } from '../document/contract.ts';
import { essence, FORM_TYPE, isJsonType, preferredType } from '../document/media.ts';
import type { Dict } from '../values.ts';
import { bytesOf, formFields, holdsFile, isFile, multipart, urlEncoded } from './forms.ts';
import { conform, validatorFor } from './validation.ts';

function chooseType(content: Dict, value: unknown): string {
  const types = Object.keys(content);
  const fitting = isFile(value)
    ? (types.find((type) => type === value.contentType) ?? types.find((type) => !/json|form/.test(type)))
    : types.find((type) => type.startsWith('multipart/') && isObject(value) && Object.values(value).some(holdsFile));
  const chosen = fitting || (preferredType(content) ?? 'application/json');
  if (!chosen.includes('*')) return chosen;
  if (isFile(value)) return value.contentType ?? 'application/octet-stream';
  return typeof value === 'string' && !chosen.includes('json') ? 'text/plain' : 'application/json';
}

/** Some clients send every argument as a string, and some cannot send a free-form object in any other way. */
function parsedIfJson(value: unknown): unknown {
  try {
    return typeof value === 'string' && /^\s*[{[]/.test(value) ? parseExact(value) : value;
  } catch {
    return value;
  }
}

/** Checks and encodes a body in the caller's `requestedType`, or else in the declared type that suits it best. */
export function encodeBody(
  root: Dict,
  contract: Contract,
  given: unknown,
  requestedType: string | undefined,
  problems: string[],
  /** Takes the ways in which the body departs from its schema. */
  mismatches: string[],
): { contentType: string; content: Uint8Array | string } {
  const declared = contract.body?.content ?? {};
  const value = parsedIfJson(given);
  const contentType = requestedType || chooseType(declared, value);
  const type = essence(contentType);
  const media = declared[Object.keys(declared).find((name) => essence(name) === type) ?? '*/*'] ?? {};
  if (isJsonType(type)) {
    const validator = validatorFor(root, media.schema);
    const wantsText = value !== given && !validator.test(value) && validator.test(given);
    return { contentType, content: stringifyExact(conform(validator, wantsText ? given : value, 'body', mismatches)) };
  }
  if (type === FORM_TYPE)
    return { contentType, content: urlEncoded(media, formFields(root, media, value, problems, mismatches)) };
  if (type.startsWith('multipart/')) {
    const { boundary, content } = multipart(
      root,
      media,
      formFields(root, media, value, problems, mismatches),
      problems,
    );
    return { contentType: `${type}; boundary=${boundary}`, content };
  }
  if (isFile(value)) return { contentType, content: bytesOf(value, 'body', problems) };
  if (Array.isArray(value) && /jsonl|ndjson|json-seq/.test(type)) {
    const prefix = type.endsWith('seq') ? '\x1e' : '';
    return { contentType, content: value.map((item) => `${prefix}${stringifyExact(item)}\n`).join('') };
  }
  if (typeof given === 'object') {
    problems.push(`body: this operation takes ${type}; give the text as a string, or the bytes as {"base64": "..."}`);
  }
  return { contentType, content: typeof given === 'object' ? '' : String(given) };
}
