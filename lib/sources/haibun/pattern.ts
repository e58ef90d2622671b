// Reads a step's pattern, which is a regular expression, for its parameters and the sentences that it stands for.

export interface Parameter {
  name: string;
  /** The domain of a placeholder, such as `number`. */
  domain?: string;
  /** The source of a named group. */
  accepts?: string;
  required: boolean;
}

export interface Pattern {
  parameters: Parameter[];
  /** The sentences, with `{name}` for each parameter and `ANY_TEXT` where the pattern leaves the text open. */
  wordings: string[];
}

export const ANY_TEXT = '…';
const MAX_WORDINGS = 16;

const PLACEHOLDER = /\{([^}:]+)(?::([^}]*))?\}/y;
const GROUP = /\((?:\?<([^=!>][^>]*)>|(\?<?[=!])|\?[a-z-]*:)?/y;
const ATOM = /\[(?:\\.|[^\]\\])*\]|\\k<[^>]*>|\\.|./sy;
const QUANTIFIER = /(?:[?*+]|\{\d+(?:,\d*)?\})\??/y;

/** `placeholders` is set for a `gwta`, in which braces name an argument. */
export function readPattern(source: string, placeholders: boolean): Pattern {
  const parameters: Parameter[] = [];
  let at = 0;

  function take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = at;
    const found = token.exec(source);
    if (found) at = token.lastIndex;
    return found;
  }

  function makeOptional(from: number): void {
    for (const parameter of parameters.slice(from)) parameter.required = false;
  }

  function alternatives(): string[] {
    const first = parameters.length;
    const wordings = sequence();
    while (source[at] === '|') {
      at++;
      wordings.push(...sequence());
      makeOptional(first);
    }
    return wordings;
  }

  function sequence(): string[] {
    let wordings = [''];
    while (at < source.length && source[at] !== '|' && source[at] !== ')') {
      const endings = piece();
      wordings = wordings.flatMap((start) => endings.map((ending) => start + ending)).slice(0, MAX_WORDINGS);
    }
    return wordings;
  }

  function piece(): string[] {
    const first = parameters.length;
    const phrases = placeholder() ?? group();
    const atom = phrases ? '' : (take(ATOM) as RegExpExecArray)[0];
    const quantifier = take(QUANTIFIER)?.[0];
    if (!phrases) return [atomText(atom, quantifier)];
    if (!quantifier || !/^([?*]|\{0)/.test(quantifier)) return phrases;
    makeOptional(first);
    return parameters.length > first ? phrases : ['', ...phrases];
  }

  function placeholder(): string[] | undefined {
    const [, name, domain] = (placeholders && take(PLACEHOLDER)) || [];
    if (name === undefined) return undefined;
    parameters.push({ name: name.trim(), domain: domain?.trim(), required: true });
    return [`{${name.trim()}}`];
  }

  function group(): string[] | undefined {
    const opening = take(GROUP);
    if (!opening) return undefined;
    const [, name, lookaround] = opening;
    const [start, first] = [at, parameters.length];
    const inner = alternatives();
    const accepts = source.slice(start, at++);
    if (name === undefined) return lookaround ? [''] : inner;
    parameters.splice(first, 0, { name, accepts, required: true });
    return [`{${name}}`];
  }

  const wordings = alternatives().map((wording) => wording.replace(/ +/g, ' ').trim());
  return { parameters, wordings: [...new Set(wordings)].slice(0, MAX_WORDINGS) };
}

function atomText(atom: string, quantifier: string | undefined): string {
  if (/^([$^]|\\[bB])$/.test(atom)) return '';
  if (atom === '\\s' || atom === ' ') return ' ';
  if (/^(\[.|\\[\dA-Za-z])/s.test(atom) || (quantifier && (atom === '.' || quantifier !== '?'))) return ANY_TEXT;
  return atom.replace('\\', '');
}
