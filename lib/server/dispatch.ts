// The one path that every request takes: look up, check, run through the middleware, shape and serialise.
import { type Awaitable, andThen } from '../jsonrpc/awaitable.ts';
import { METHOD_NOT_FOUND, RpcError } from '../jsonrpc/errors.ts';
import { isObject, type JsonObject, stringifyExact } from '../jsonrpc/json.ts';
import { Serialised } from '../jsonrpc/messages.ts';
import { Refusal } from '../protocol/errors.ts';
import { METHOD_HEADER, NAME_HEADER, requireHeader } from '../protocol/headers.ts';
import { META_VERSION } from '../protocol/meta.ts';
import type { RequestContext } from './context.ts';
import type { Method } from './methods.ts';
import { reusingText, TextResult } from './results.ts';
import { missingMeta } from './terms.ts';

/** The text of each list page. A page belongs to one revision, and is replaced when its list changes. */
const pageTexts = new WeakMap<object, Serialised>();

export function dispatch(context: RequestContext): Awaitable<unknown> {
  const method = methodOf(context);
  return andThen(through(0, method, context), (result) => {
    if (!isObject(result)) throw new TypeError('The handler or a middleware returned no result');
    if (!method.list) return encode(result, method, context);
    const text = pageTexts.get(result) ?? new Serialised(stringifyExact(shape(result, method, context)));
    // A middleware's own list is not frozen, and may be another by the next request.
    if (Object.isFrozen(result) && 'nextCursor' in result) pageTexts.set(result, text);
    return text;
  });
}

function methodOf({ connection, call, params, terms, http }: RequestContext): Method {
  const { era } = terms.revision;
  const method = connection.registry.methods.get(call.method);
  if (http && era === 'modern') {
    requireHeader(http, METHOD_HEADER, call.method);
    if (method?.named) requireHeader(http, NAME_HEADER, params[method.named]);
  }
  if (method && (method.era ?? era) === era) return method;
  const message = `Method not found: ${call.method.slice(0, 200)}`;
  if (era === 'modern') throw new Refusal(404, METHOD_NOT_FOUND, message);
  throw method && !connection.handshake ? missingMeta(META_VERSION) : new RpcError(METHOD_NOT_FOUND, message);
}

function through(index: number, method: Method, context: RequestContext): Awaitable<JsonObject> {
  const { params, call, connection } = context;
  const middleware = connection.registry.middleware[index];
  if (!middleware) return method.handle(params, context) as Awaitable<JsonObject>;
  return middleware({ method: call.method, params, context }, () => through(index + 1, method, context));
}

function encode(result: JsonObject, method: Method, context: RequestContext): object {
  const { middleware, textFrames } = context.connection.registry;
  // A middleware may have changed the result since it was made.
  if (middleware.length > 0) return shape(result, method, context);
  if (!(result instanceof TextResult)) return reusingText(shape(result, method, context) as JsonObject);
  const { revision } = context.terms;
  let frame = textFrames.get(revision);
  if (!frame) {
    frame = TextResult.frame((empty) => shape({ ...empty }, method, context));
    textFrames.set(revision, frame);
  }
  return result.within(frame);
}

function shape(result: JsonObject, method: Method, { terms: { revision }, connection }: RequestContext): object {
  const isComplete = (result.resultType ?? 'complete') === 'complete';
  const shaped = isComplete && method.shape ? method.shape(result as never, revision) : result;
  if (revision.era === 'legacy') return shaped;

  const { signature, options } = connection.registry;
  const modern: JsonObject = { resultType: 'complete', ...shaped };
  modern._meta = result._meta ? { ...result._meta, ...signature } : signature;
  if (isComplete && method.cacheable) {
    modern.ttlMs ??= options.cache?.ttlMs ?? 0;
    modern.cacheScope ??= options.cache?.cacheScope ?? 'private';
  }
  return modern;
}
