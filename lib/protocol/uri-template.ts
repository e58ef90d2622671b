type Operator = '+' | '#' | '.' | '/' | ';' | '?' | '&';

type Split<List extends string> = List extends `${infer First},${infer Rest}` ? First | Split<Rest> : List;

type Expressions<Template extends string> = Template extends `${string}{${infer Body}}${infer Rest}`
  ? Body | Expressions<Rest>
  : never;

type Specs<Body extends string, Query extends boolean> = Body extends `${'?' | '&'}${infer List}`
  ? Query extends true
    ? Split<List>
    : never
  : Query extends true
    ? never
    : Split<Body extends `${Operator}${infer List}` ? List : Body>;

type Values<Spec extends string> = {
  [S in Spec as S extends `${infer Name}${'*' | `:${string}`}` ? Name : S]: S extends `${string}*` ? string[] : string;
};

/** The variables that a URI template yields: `{name*}` a list, the others a string, those of the query optional. */
export type TemplateVariables<Template extends string> = string extends Template
  ? Record<string, string | string[]>
  : Values<Specs<Expressions<Template>, false>> & Partial<Values<Specs<Expressions<Template>, true>>>;

export interface UriTemplate {
  /** The names of the variables, in the template's order. */
  variables: string[];
  /** The decoded values that make the template yield this URI, or `undefined` if none do. */
  match(uri: string): Record<string, string | string[]> | undefined;
}

interface Variable {
  name: string;
  /** What stands before the value, such as the slash of `{/name}` or the `;name=` of `{;name}`. */
  lead: string;
  /** The characters that the value cannot hold unencoded. */
  stops: string;
  /** For `{name*}`, what stands between the items. */
  separator: string | undefined;
  /** The 3 of `{name:3}`. */
  limit: number;
}

/** A variable's texts in the URI, still encoded: one, unless it is a list. */
type Captures = Map<Variable, string[]>;

const MAX_URI_LENGTH = 1_000_000;

// RFC 6570, section 2.3, and hyphens, which names such as `user-id` have in practice.
const VARIABLE = /^((?:\w|%[\dA-F]{2})(?:[.-]?(?:\w|%[\dA-F]{2}))*)(?:(\*)|:([1-9]\d{0,3}))?$/i;

/** Matches anywhere but inside a percent-encoded character. */
const BOUNDARY = /(?<!%.?)(?!%[89AB])/y;

/** One spelling for `é`, `%c3%a9` and `%C3%A9`. */
const normalise = (text: string): string =>
  text.replace(/[^!-~]+|%[\da-f]{2}/gi, (part) => (part[0] === '%' ? part.toUpperCase() : encodeURI(part)));

/** A server tries one URI on template after template, and so it is normalised once. */
let last = { uri: '', text: '' };

/** Prepares an RFC 6570 template for matching, in time linear in the URI. Throws if the template is malformed. */
export function compileUriTemplate(template: string): UriTemplate {
  const refuse = (cause: string): never => {
    throw new Error(`Invalid URI template ${template}: ${cause}`);
  };
  const names = new Set<string>();
  const pieces: (string | Variable)[] = [];
  const query = new Map<string, Variable>();
  const hasQuery = /\{[?&]/.test(template);
  if (/\{[?&][^}]*\}(?!$|[&#]|\{[?&#])/.test(template)) refuse('put the query last');
  const parts = template.split(/\{([+#./;?&]?)([^{}]*)\}/);
  let inQuery = false;
  while (parts.length > 0) {
    let [text = '', operator = '', list] = parts.splice(0, 3);
    if (/[{}]/.test(text)) refuse('unmatched brace');
    // With its variables taken out, the query opens at its first fixed parameter.
    if (query.size > 0 && !inQuery) text = text.replace(/^&/, '?');
    inQuery ||= text.includes('?');
    pieces.push(normalise(text));
    const isReserved = /[+#]/.test(operator);
    const between = (!isReserved && operator) || ',';
    let lead = operator.replace('+', '');
    for (const spec of list?.split(',') ?? []) {
      const [, name = '', star, limit = Infinity] = VARIABLE.exec(spec) ?? refuse(`"${spec}" is no variable name`);
      const label = operator === ';' ? `${name}=` : '';
      let stops = !isReserved || hasQuery ? '?#' : '';
      if (!isReserved && !(star && operator === '/')) stops += inQuery ? '/&' : label && !star ? '/;' : '/';
      const variable = { name, lead: lead + label, stops, separator: star && between + label, limit: Number(limit) };
      if (/[?&]/.test(operator)) query.set(normalise(name), variable);
      else pieces.push(variable);
      names.add(name);
      lead = between;
    }
  }
  if (hasQuery && !template.includes('?')) refuse('open the query with {?name}');
  const [prefix = ''] = (pieces[0] as string).split('?');
  return {
    variables: [...names],
    match(uri) {
      try {
        if (uri.length > MAX_URI_LENGTH) return;
        if (uri !== last.uri) last = { uri, text: normalise(uri) };
        // As `startsWith`, which V8 runs slower. Most templates end here.
        if (last.text.lastIndexOf(prefix, 0) !== 0) return;
        const captures: Captures = new Map();
        const rest = hasQuery ? captureQuery(last.text, query, captures) : last.text;
        if (capturePath(rest, pieces, captures)) return decode(captures);
      } catch {
        // Bad percent-encoding is no match.
      }
    },
  };
}

/** Takes the query's variables out of the URI, and leaves other parameters for the template's fixed text to match. */
function captureQuery(uri: string, query: Map<string, Variable>, captures: Captures): string {
  return uri.replace(/^([^?#]*)\?([^#]*)/, (_, path: string, parameters: string) => {
    const others = parameters.split('&').filter((parameter) => {
      const [name = ''] = parameter.split('=', 1);
      const variable = query.get(name);
      if (!variable) return parameter;
      const texts = captures.get(variable) ?? [];
      texts.push(parameter.slice(name.length + 1));
      captures.set(variable, texts);
      return false;
    });
    return others.length > 0 ? `${path}?${others.join('&')}` : path;
  });
}

/**
 * Matches from the right, giving each variable as little as it can take, so that `{name}.{ext}` splits at the last dot.
 * No variable tries the same start twice, which keeps the time linear.
 */
function capturePath(uri: string, pieces: (string | Variable)[], captures: Captures): boolean {
  const tried: Uint8Array[] = [];

  /** Whether `text` ends at `end`, and the pieces before `index` make up all that precedes it. */
  const follows = (index: number, text: string, end: number): boolean =>
    uri.endsWith(text, end) && fits(index - 1, end - text.length);

  function fits(index: number, end: number): boolean {
    const piece = pieces[index];
    if (piece === undefined) return end === 0;
    if (typeof piece === 'string') return follows(index, piece, end);
    const { lead, stops, separator } = piece;
    tried[index] ??= new Uint8Array(uri.length);
    const starts = tried[index];
    for (let start = end - 1; start >= 0 && !starts[start] && !stops.includes(uri[start] as string); start--) {
      starts[start] = 1;
      BOUNDARY.lastIndex = start;
      if (!BOUNDARY.test(uri) || !follows(index, lead, start)) continue;
      const text = uri.slice(start, end);
      captures.set(piece, separator ? text.split(separator) : [text]);
      return true;
    }
    // An empty `{/list*}` leaves no trace, and an empty `{;name}` drops its equals sign.
    const isEmpty = separator
      ? lead !== '' && follows(index, '', end)
      : lead[0] === ';' && follows(index, lead.slice(0, -1), end);
    if (isEmpty) captures.set(piece, separator ? [] : ['']);
    return isEmpty;
  }
  return fits(pieces.length - 1, uri.length);
}

function decode(captures: Captures): Record<string, string | string[]> | undefined {
  const values = new Map<string, string | string[]>();
  // A name may come twice, as in `{id:2}/{id}`. Its longest form goes first, and the others have to agree with it.
  for (const [{ name, separator, limit }, texts] of [...captures].sort(([a], [b]) => b.limit - a.limit)) {
    const items = texts.map(decodeURIComponent);
    if (!values.has(name)) values.set(name, separator ? items : (items[0] as string));
    const whole = `${values.get(name)}`;
    if (`${items}` !== (limit < whole.length ? [...whole].slice(0, limit).join('') : whole)) return;
  }
  return Object.fromEntries(values);
}
