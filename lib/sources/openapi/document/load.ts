import { closeSync, openSync, read, statSync } from 'node:fs';
import { promisify } from 'node:util';
import { messageOf } from '../../../jsonrpc/errors.ts';
import { AccessDenied, GatewayError, TooLarge } from '../error.ts';
import { isWeb, type Network } from '../net/network.ts';
import type { Limits } from '../options.ts';
import { type Concealer, isSecret, withoutScheme } from '../secrets.ts';
import { asDict, type Dict } from '../values.ts';
import { concealIn } from './conceal.ts';
import { outline } from './outline.ts';
import { bundle } from './references.ts';

/** A document to load, and on whose behalf. */
export interface Source {
  url: URL;
  /** `url` as replies show it. */
  label: string;
  /** The operator configured it; otherwise a caller named it. */
  isOperators: boolean;
  /** Credentials for the origin of `url`. */
  headers: Record<string, string>;
}

/** A document with the files that it refers to folded in. */
export interface Loaded {
  root: Dict;
  /** Where it came from after redirects, which is what relative addresses in it refer to. */
  address: string;
  problems: string[];
  bytes: number;
}

/** Runs synchronous work on a document, and may stop it with a `GatewayError`. */
export type Watch = <Result>(work: () => Result) => Result;

/** What a document is not trusted with: the operator's with the operator's secrets, and a caller's with time. */
export interface Handling {
  concealer: Concealer;
  watch: Watch;
  /** `watch`, for one of the steps of a load. */
  step<Result>(work: () => Result): Result | Promise<Result>;
}

const OUTLINE_FROM_BYTES = 2 ** 20;
const OTHER_FILE = /"\$ref"\s*:\s*"[^#]/;

let isFirstRead = true;

/** V8 answers a large buffer with a full collection, unless it is a shared one. Reloads would let those pile up. */
function allocate(size: number): Buffer {
  const body = isFirstRead ? Buffer.from(new SharedArrayBuffer(size)) : Buffer.allocUnsafe(size);
  isFirstRead = false;
  return body;
}

/** `readFile` needs the main thread after each piece. This reads on while the server is busy starting. */
async function readAtOnce(url: URL, size: number): Promise<Buffer> {
  const body = allocate(size);
  const descriptor = openSync(url, 'r');
  try {
    for (let at = 0; ; ) {
      const { bytesRead } = await promisify(read)(descriptor, body, at, size - at, at);
      at += bytesRead;
      if (at === size || bytesRead === 0) return body.subarray(0, at);
    }
  } finally {
    closeSync(descriptor);
  }
}

async function parse(
  body: Buffer,
  { concealer, step }: Handling,
): Promise<{ value: unknown; isSelfContained: boolean }> {
  const text = new TextDecoder().decode(body);
  if (/^\s*</.test(text))
    throw new Error('it is a web page or XML; give the address of the JSON or YAML behind the page');
  if (text.slice(0, 8).includes('\0')) throw new Error('it is binary or UTF-16; save it as UTF-8');
  let jsonError: unknown;
  if (/^\s*[{[]/.test(text)) {
    try {
      return await step(() => ({ value: JSON.parse(text), isSelfContained: !OTHER_FILE.test(text) }));
    } catch (error) {
      if (error instanceof GatewayError) throw error;
      jsonError = error;
    }
  }
  const { parseYaml } = await import('../../../yaml/index.ts');
  try {
    return { value: await step(() => parseYaml(text)), isSelfContained: false };
  } catch (error) {
    if (error instanceof GatewayError) throw error;
    // The JSON parser quotes the text around a fault, which may be a piece of a secret.
    const cause = concealer.finds(text) ? error : (jsonError ?? error);
    throw new Error(`it is not valid ${jsonError ? 'JSON' : 'YAML'}: ${messageOf(cause)}`);
  }
}

export async function loadDocument(
  source: Source,
  network: Network,
  limits: Limits,
  handling: Handling,
): Promise<Loaded> {
  const { concealer, watch, step } = handling;
  const mostBytes = Math.min(limits.documentBytes, source.isOperators ? Infinity : limits.callerDocumentBytes);
  const deadline = performance.now() + limits.timeoutMs;
  const secrets = Object.entries(source.headers).flatMap(([name, value]) =>
    isSecret(name, value) ? withoutScheme(value) : [],
  );
  let bytes = 0;

  function count(size: number): void {
    bytes += size;
    if (bytes > mostBytes) throw new TooLarge('it', mostBytes);
  }

  async function fetchFile(url: URL, referrer?: URL): Promise<{ body: Buffer; url: URL }> {
    if (url.protocol === 'file:' && (referrer ?? url).protocol === 'file:' && source.isOperators) {
      const file = statSync(url);
      if (!file.isFile()) throw new Error('it is not a file');
      count(file.size);
      return { body: await readAtOnce(url, file.size), url };
    }
    if (!isWeb(url)) throw new Error('only http and https addresses are followed');
    const headers = { accept: 'application/json, */*', ...(url.origin === source.url.origin && source.headers) };
    // Referenced files load side by side, so each gets a smaller allowance.
    const maxBytes = referrer ? Math.min(limits.responseBytes, mostBytes) : mostBytes;
    const trust = source.isOperators ? 'any' : 'none';
    const response = await network.send({ method: 'GET', url, headers }, { trust, deadline, maxBytes, secrets });
    const outcome = `${response.status} ${response.statusText}`.trim();
    if (response.status === 401 || response.status === 403) {
      throw new AccessDenied(outcome, {
        hint: "The document needs credentials: an authorization header on the MCP request, or the operator's --spec-header.",
      });
    }
    if (response.status >= 300) throw new Error(outcome);
    count(response.body.length);
    return response;
  }

  async function readPart(url: URL, referrer: URL) {
    const file = await fetchFile(url, referrer);
    return { ...(await parse(file.body, handling)), url: file.url };
  }

  const { body, url } = await fetchFile(source.url);
  const revise = concealer.isEmpty
    ? undefined
    : (value: unknown, key: string) => concealIn({ [key]: value }, concealer)[key];
  const outlined = body.length >= OUTLINE_FROM_BYTES && (await step(() => outline(body, revise)));
  const { value, isSelfContained } = outlined
    ? { value: outlined, isSelfContained: true }
    : await parse(body, handling);
  const root = asDict(value);
  if (!root.openapi && !root.swagger && !root.paths) {
    throw new Error('it is not an OpenAPI document: it has no "openapi", "swagger" or "paths"');
  }
  const problems = isSelfContained ? [] : await bundle(root, url, readPart, watch);
  if (!outlined && !concealer.isEmpty) concealIn(root, concealer);
  return { root, address: isWeb(url) ? url.origin + url.pathname : url.href, problems, bytes };
}
