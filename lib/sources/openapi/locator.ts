import { pathToFileURL } from 'node:url';
import type { HttpHead } from '../../protocol/headers.ts';
import type { Source } from './document/load.ts';
import { GatewayError } from './error.ts';
import { type DocumentName, namedByArgument, webAddress } from './locate.ts';
import type { OpenApiOptions } from './options.ts';
import { type Concealer, userInfoHeaders, withoutSecrets } from './secrets.ts';
import { lowerCaseNames } from './values.ts';

/** The HTTP headers that can name a document, in order of priority. */
const DOCUMENT_HEADERS = ['url', 'x-openapi-url', 'x-openapi-spec-url'];

function operatorsSource(options: OpenApiOptions, concealer: Concealer): Source | undefined {
  const { document, baseUrl, headers, documentHeaders } = options;
  if (!document) return undefined;
  const url = /^(https?|file):\/\//i.test(String(document)) ? new URL(document) : pathToFileURL(String(document));
  const isOnApi = baseUrl !== undefined && new URL(baseUrl).origin === url.origin;
  const given = lowerCaseNames({ ...(isOnApi && headers), ...documentHeaders });
  const label = concealer.inText(withoutSecrets(url, true));
  return { url, label, isOperators: true, headers: { ...userInfoHeaders(url), ...given } };
}

const callersSource = (url: URL): Source => ({
  url,
  label: withoutSecrets(url),
  isOperators: false,
  headers: userInfoHeaders(url),
});

function namedByConnection(http: HttpHead | undefined): URL | undefined {
  if (!http) return undefined;
  const [, query] = /\?(.*)/.exec(http.url) ?? [];
  let text = query && new URLSearchParams(query).get('url');
  for (const name of DOCUMENT_HEADERS) text ||= http.header(name);
  return text ? webAddress(text) : undefined;
}

/** Decides which document a call is about, and which credentials may fetch it. */
export class Locator {
  readonly #operators: Source | undefined;
  readonly #isSingle: boolean;

  constructor(options: OpenApiOptions, operatorsSecrets: Concealer) {
    this.#operators = operatorsSource(options, operatorsSecrets);
    this.#isSingle = options.singleApi === true;
  }

  locate(args: DocumentName, http: HttpHead | undefined): Source | undefined {
    const operators = this.#operators;
    const named = namedByConnection(http);
    const configured = named ?? operators?.url;
    const argument = namedByArgument(args);
    // Models copy `specUrl` from one reply into the next call.
    const known = argument ? [operators, named && callersSource(named)] : [];
    const labelled = known.find((one) => one?.label === argument);
    const url = labelled?.url ?? (argument ? webAddress(argument) : configured);
    if (!url) return undefined;
    const source = operators?.url.href === url.href ? operators : callersSource(url);
    if (this.#isSingle && !source.isOperators) {
      throw new GatewayError('This server offers one API only (--single-api).', { hint: 'Leave out url.' });
    }
    // Tool arguments come from a model, which anything that it has read can steer.
    const authorization =
      url.protocol !== 'file:' && url.origin === configured?.origin && http?.header('authorization');
    return authorization ? { ...source, headers: { authorization, ...source.headers } } : source;
  }
}
