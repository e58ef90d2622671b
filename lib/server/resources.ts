import { type Awaitable, andThen } from '../jsonrpc/awaitable.ts';
import { RpcError } from '../jsonrpc/errors.ts';
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import { toBase64 } from '../protocol/base64.ts';
import { invalidParams } from '../protocol/errors.ts';
import type { ReadResourceResult, Resource, ResourceTemplate } from '../protocol/types.ts';
import { compileUriTemplate } from '../protocol/uri-template.ts';
import { Asking, converse } from './asking.ts';
import type { Entry } from './catalog.ts';
import type { Completable, Completer } from './completion.ts';
import type { Context, RequestContext } from './context.ts';
import type { Catalogs } from './features.ts';
import { requireGlobal } from './globals.ts';

type Variables = Record<string, string | string[]>;

export interface ResourceDefinition<Names extends PropertyKey = string> extends Partial<Omit<Resource, 'uri'>> {
  /** `false` keeps it out of the list; it can still be read. */
  listed?: boolean;
  /** For a template: suggests values for its variables. */
  complete?: { [Name in Names]?: Completer };
}

/** Gives text, bytes or a whole result; or nothing, where there is no such resource. */
export type ResourceHandler<V = Variables> = (
  variables: V,
  context: Context & { readonly uri: string },
) => Awaitable<string | Uint8Array | ReadResourceResult | Asking | undefined>;

interface Readable {
  mimeType: string | undefined;
  handler: ResourceHandler<never>;
}

export interface ResourceEntry extends Entry<Resource>, Readable {}

export interface TemplateEntry extends Entry<ResourceTemplate>, Readable, Completable {
  match(uri: string): Variables | undefined;
}

export function resourceEntry(
  uri: string,
  definition: ResourceDefinition,
  handler: ResourceHandler<never>,
): ResourceEntry {
  if (!/^[a-z][a-z\d+.-]*:/i.test(uri)) throw new TypeError(`The URI ${uri} needs a scheme, as in notes://${uri}`);
  const { listed = true, complete: _, name = uri, ...rest } = definition;
  return { keys: [uri], listing: listed ? { uri, name, ...rest } : undefined, mimeType: rest.mimeType, handler };
}

export function templateEntry(
  uriTemplate: string,
  definition: ResourceDefinition,
  handler: ResourceHandler<never>,
): TemplateEntry {
  const { listed = true, complete = {}, name = uriTemplate, ...rest } = definition;
  return {
    keys: [uriTemplate],
    listing: listed ? { uriTemplate, name, ...rest } : undefined,
    mimeType: rest.mimeType,
    match: compileUriTemplate(uriTemplate).match,
    completers: new Map(Object.entries(complete)),
    handler,
  };
}

export function requireUri({ uri }: JsonObject): string {
  if (typeof uri === 'string' && uri !== '') return uri;
  throw invalidParams('This request needs "uri" as a string');
}

export function readResource(params: JsonObject, context: RequestContext, catalogs: Catalogs): Awaitable<object> {
  const uri = requireUri(params);
  const missing = () =>
    new RpcError(context.terms.revision.missingResource, `Resource not found: ${uri.slice(0, 200)}`, { uri });
  const found = find(uri, catalogs);
  if (!found) throw missing();
  const [{ handler, mimeType }, variables] = found;

  return converse(context, () =>
    andThen(handler(variables as never, Object.assign(context, { uri })), (returned): ReadResourceResult | Asking => {
      if (returned === undefined) throw missing();
      if (typeof returned === 'string') return { contents: [{ uri, mimeType, text: returned }] };
      if (returned instanceof Uint8Array) {
        requireGlobal('A resource given as bytes', 'btoa');
        return { contents: [{ uri, mimeType, blob: toBase64(returned) }] };
      }
      if (returned instanceof Asking || (isObject(returned) && Array.isArray(returned.contents))) return returned;
      throw new TypeError('A resource must return a string, a Uint8Array or { contents: [...] }');
    }),
  );
}

/** A fixed URI wins over a template, and an earlier template over a later one. */
function find(uri: string, { resources, templates }: Catalogs): [Readable, Variables] | undefined {
  const fixed = resources.get(uri);
  if (fixed) return [fixed, {}];
  for (const template of templates.entries()) {
    const variables = template.match(uri);
    if (variables) return [template, variables];
  }
  return undefined;
}
