import { type Dict, rememberLast } from '../values.ts';

export const FORM_TYPE = 'application/x-www-form-urlencoded';

/** A media type without its parameters. */
export const essence = rememberLast((mediaType: string) => mediaType.replace(/;.*/s, '').trim().toLowerCase());

export const isJsonType = rememberLast((mediaType: string) => /^[^;]*[/+]json\s*(;|$)/i.test(mediaType));

const PREFERENCES = [
  (type: string) => essence(type) === 'application/json',
  isJsonType,
  (type: string) => essence(type) === FORM_TYPE || essence(type) === 'multipart/form-data',
  () => true,
];

/** Of the media types in a `content` map, the one to use when the caller names none. */
export function preferredType(content: Dict): string | undefined {
  const types = Object.keys(content);
  return types.length === 1 ? types[0] : PREFERENCES.map((isPreferred) => types.find(isPreferred)).find(Boolean);
}
