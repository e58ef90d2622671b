const MAX_LENGTH = 32_768;
/** The pattern doubles with each level. */
const MAX_DEPTH = 5;
const STRING = String.raw`"[^"\\\0-\x1f]*"`;
const SCALAR = String.raw`${STRING}|-?(?:0|[1-9]\d{0,20})(?:\.\d+)?|true|false|null`;

/** No text matches in two ways, so a match fails in linear time. A comma must have something after it. */
function valuePattern(depth: number): string {
  if (depth === 0) return `(?:${SCALAR})`;
  const inner = valuePattern(depth - 1);
  const array = String.raw`\[(?:${inner}(?:,(?!\])|(?=\])))*\]`;
  const object = String.raw`\{(?:${STRING}:${inner}(?:,(?!\})|(?=\})))*\}`;
  return `(?:${SCALAR}|${array}|${object})`;
}

const SIMPLE_JSON = new RegExp(`^${valuePattern(MAX_DEPTH)}$`);

/** Whether `text` is short, shallow JSON without spacing, escapes or exponents. Several times cheaper than parsing. */
export const isSimpleJson = (text: string): boolean => text.length <= MAX_LENGTH && SIMPLE_JSON.test(text);
