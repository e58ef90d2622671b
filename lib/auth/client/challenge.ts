// A word, with a plain or quoted value if it is a parameter rather than a scheme (RFC 9110, 11.6.1).
const PART = /([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^\s,]*)))?/g;

/** The parameters of the Bearer challenge in a `WWW-Authenticate` header, which may hold other challenges too. */
export function bearerParameters(header: string | undefined): Map<string, string> {
  const parameters = new Map<string, string>();
  let scheme = '';
  for (const [, word = '', inQuotes, plain] of (header ?? '').matchAll(PART)) {
    const name = word.toLowerCase();
    const value = inQuotes?.replace(/\\(.)/g, '$1') ?? plain;
    if (value === undefined) scheme = name;
    else if (scheme === 'bearer' && !parameters.has(name)) parameters.set(name, value);
  }
  return parameters;
}
