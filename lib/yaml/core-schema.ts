// What a scalar means: YAML 1.2.2, section 10.3.

export const CORE_PREFIX = 'tag:yaml.org,2002:';

const INTEGER = /^(?:[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+)$/;
const FLOAT = /^[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?$/;
/** Turning digits into a bigint costs more than linear time. */
const MAX_INTEGER_LENGTH = 4096;

const spellings = (value: unknown, ...words: string[]) => words.map((word) => [word, value] as const);
const WORDS = new Map([
  ...spellings(null, '', '~', 'null', 'Null', 'NULL'),
  ...spellings(true, 'true', 'True', 'TRUE'),
  ...spellings(false, 'false', 'False', 'FALSE'),
  ...spellings(Infinity, '.inf', '.Inf', '.INF', '+.inf', '+.Inf', '+.INF'),
  ...spellings(-Infinity, '-.inf', '-.Inf', '-.INF'),
  ...spellings(Number.NaN, '.nan', '.NaN', '.NAN'),
]);

type Fail = { fail(reason: string): never };

/** The value of a scalar that has neither quotes nor a tag. */
export function resolvePlain(text: string, place: Fail): unknown {
  if (text.length <= 5) {
    const word = WORDS.get(text);
    if (word !== undefined) return word;
  }
  if (text.charCodeAt(0) > 0x39) return text; // A digit, a sign and a dot all sort at or below "9".
  if (!INTEGER.test(text)) return FLOAT.test(text) ? Number(text) : text;
  const number = Number(text);
  if (Number.isSafeInteger(number)) return number;
  if (text.length > MAX_INTEGER_LENGTH) place.fail(`an integer has over ${MAX_INTEGER_LENGTH} digits; quote it`);
  return BigInt(text);
}

/** The value of a node under an explicit tag. A tag outside the core schema leaves the node as written. */
export function resolveTagged(tag: string, node: unknown, place: Fail): unknown {
  if (!tag.startsWith(CORE_PREFIX)) return node;
  const type = tag.slice(CORE_PREFIX.length);
  const isText = typeof node === 'string';
  const expect = (fits: boolean, value: unknown) => (fits ? value : place.fail(`the value is not a valid !!${type}`));
  const plain = () => (isText ? resolvePlain(node, place) : node);
  switch (type) {
    case 'str':
      return expect(isText, node);
    case 'seq':
      return node === '' ? [] : expect(Array.isArray(node), node);
    case 'map':
      return node === '' ? {} : expect(!isText && !Array.isArray(node), node);
    case 'null':
      return expect(plain() === null, null);
    case 'bool':
      return expect(typeof plain() === 'boolean', plain());
    case 'int':
      return expect(isText && INTEGER.test(node), plain());
    case 'float':
      return isText && FLOAT.test(node) ? Number(node) : expect(typeof plain() === 'number', plain());
    default:
      return node;
  }
}
