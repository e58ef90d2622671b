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
  /** What stands before the value, such as the slash of `{/name}` or the `;name` of `{;name}`. */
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

/** Prepares an RFC 6570 template for matching, in time linear in the URI. Throws if the template is malformed. */
export function compileUriTemplate(template: string): UriTemplate {
  const refuse = (cause: string): never => {
    throw new Error(`Invalid URI template ${template}: ${cause}`);
  };
  const names = new Set<string>();
  const pieces: (string | Variable)[] = [];
  const query = new Map<string, Variable>();
  if (/\{[?&][^}]*\}(?!$|[&#]|\{[?&#])/.test(template)) refuse('put the query last');
  const parts = template.split(/\{([+#./;?&]?)([^{}]*)\}/);
  while (parts.length > 0) {
    const [text = '', operator = '', list] = parts.splice(0, 3);
    if (/[{}]/.test(text)) refuse('unmatched brace');
    pieces.push(normalise(text));
    const isReserved = /[+#]/.test(operator);
    const between = (!isReserved && operator) || ',';
    let lead = operator.replace('+', '');
    for (const spec of list?.split(',') ?? []) {
      const [, name = '', star, limit = Infinity] = VARIABLE.exec(spec) ?? refuse(`"${spec}" is no variable name`);
      const label = operator === ';' ? name : '';
      const stops = isReserved ? (/\{[?&]/.test(template) ? '?#' : '') : star && operator === '/' ? '?#' : '/?#';
      const variable = { name, lead: lead + label, stops, separator: star && between + label, limit: Number(limit) };
      if (label && !star) variable.stops += ';';
      if (/[?&]/.test(operator)) query.set(normalise(name), variable);
      else pieces.push(variable);
      names.add(name);
      lead = between;
    }
  }
  return {
    variables: [...names],
    match(uri) {
      const captures: Captures = new Map();
      try {
        if (uri.length > MAX_URI_LENGTH) return;
        const text = normalise(uri);
        const rest = query.size > 0 ? captureQuery(text, query, captures) : text;
        if (rest.startsWith(pieces[0] as string) && capturePath(rest, pieces, captures)) return decode(captures);
      } catch {
        // Bad percent-encoding is no match.
      }
    },
  };
}

/** Takes the query's variables out of the URI, and leaves other parameters for the template's fixed text to match. */
function captureQuery(uri: string, query: Map<string, Variable>, captures: Captures): string {
  return uri.replace(/\?([^#]*)|#.*/g, (all, parameters?: string) => {
    const others = parameters?.split('&').filter((parameter) => {
      const [name = ''] = parameter.split('=', 1);
      const variable = query.get(name);
      if (!variable) return parameter;
      if (!captures.has(variable)) captures.set(variable, []);
      captures.get(variable)?.push(parameter.slice(name.length + 1));
      return false;
    });
    return others ? others.join('&').replace(/^./, '?$&') : all;
  });
}

/**
 * Matches from the right, giving each variable as little as it can take, so that `{name}.{ext}` splits at the last dot.
 * A piece is asked to end ever further left, and never tries a start twice: that keeps the time linear.
 */
function capturePath(uri: string, pieces: (string | Variable)[], captures: Captures): boolean {
  const tried: number[] = [];
  const fits = (index: number, end: number): boolean => {
    const piece = pieces[index];
    if (piece === undefined) return end === 0;
    if (typeof piece === 'string') return uri.endsWith(piece, end) && fits(index - 1, end - piece.length);
    const { lead, stops, separator } = piece;
    const isLabelled = lead[0] === ';';
    for (let start = Math.min(isLabelled ? end : end - 1, (tried[index] ?? Infinity) - 1); start >= 0; start--) {
      if (start < end && stops.includes(uri[start] as string)) break;
      tried[index] = BOUNDARY.lastIndex = start;
      if (isLabelled && start < end && uri[start] !== '=') continue;
      if (!uri.endsWith(lead, start) || !BOUNDARY.test(uri) || !fits(index - 1, start - lead.length)) continue;
      const text = uri.slice(start, end);
      const items = separator ? text.split(separator) : [text];
      captures.set(piece, isLabelled ? items.map((item) => item.slice(1)) : items);
      return true;
    }
    // `{/path*}` expands to nothing when its list is empty.
    return !!(separator && lead) && fits(index - 1, end) && !!captures.set(piece, []);
  };
  return fits(pieces.length - 1, uri.length);
}

function decode(captures: Captures): Record<string, string | string[]> | undefined {
  const values = new Map<string, string | string[]>();
  for (const [{ name, separator, limit }, texts] of captures) {
    const items = texts.map(decodeURIComponent);
    const value = separator ? items : (items[0] as string);
    if (!separator && (items.length > 1 || (value.length > limit && [...value].length > limit))) return;
    // A name may come twice, as in `{id:2}/{id}`: the longer text is its value.
    if (value.length >= (values.get(name)?.length ?? 0)) values.set(name, value);
  }
  const agrees = ([{ name, limit }, texts]: [Variable, string[]]): boolean =>
    limit < Infinity
      ? `${values.get(name)}`.startsWith(decodeURIComponent(`${texts}`))
      : `${values.get(name)}` === decodeURIComponent(`${texts}`);
  if (values.size === captures.size || [...captures].every(agrees)) return Object.fromEntries(values);
}
