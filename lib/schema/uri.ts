// RFC 3986, appendix B. `URL` is of no use here: bare engines lack it, and it cannot resolve against a URN.
const PARTS = /^([^:/?#]+:)?(\/\/[^/?#]*)?([^?#]*)([^#]*)#?(.*)/s;

type Parts = [all: string, scheme: string | undefined, host: string | undefined, path: string, query: string, string];

/** Resolves a reference against a base (RFC 3986, section 5.2), and gives the fragment apart, decoded. */
export function resolveUri(reference: string, base: string): [uri: string, fragment: string] {
  const [, scheme, host, path, query, encoded] = PARTS.exec(reference) as unknown as Parts;
  let fragment = encoded;
  try {
    fragment = decodeURIComponent(encoded);
  } catch {
    // A bare `%`, as in `#/$defs/100%`, stands for itself.
  }
  if (!(scheme || host || path || query)) return [base, fragment];
  const [, baseScheme = '', baseHost = '', basePath] = PARTS.exec(base) as unknown as Parts;
  const origin = scheme ? scheme + (host ?? '') : baseScheme + (host ?? baseHost);
  const folder = basePath.slice(0, basePath.lastIndexOf('/') + 1) || (baseHost && '/');
  const merged = scheme || host || path[0] === '/' ? path : path ? folder + path : basePath;
  const segments: string[] = [];
  for (const segment of merged.replace(/(^|\/)\.\.?$/, '$&/').split('/')) {
    if (segment !== '..' && segment !== '.') segments.push(segment);
    else if (segment === '..' && segments.join() !== '') segments.pop();
  }
  return [origin + segments.join('/') + query, fragment];
}
