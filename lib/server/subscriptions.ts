// How changes reach clients: through the session in the legacy era, through `subscriptions/listen` in the modern.
import { type Awaitable, andThen } from '../jsonrpc/awaitable.ts';
import { INVALID_REQUEST } from '../jsonrpc/errors.ts';
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import { invalidParams, Refusal } from '../protocol/errors.ts';
import { META_SUBSCRIPTION } from '../protocol/meta.ts';
import type { SubscriptionFilter } from '../protocol/types.ts';
import { NEEDS_STREAM, type RequestContext } from './context.ts';
import type { Notice } from './notices.ts';
import { requireUri } from './resources.ts';

/** The length of all the URIs that one session or one listening request follows. */
const MAX_FOLLOWED_LENGTH = 65_536;

export function notificationOf(notice: Notice): [method: string, params?: JsonObject] {
  return 'uri' in notice ? ['notifications/resources/updated', notice] : [`notifications/${notice.list}/list_changed`];
}

export function subscribe(params: JsonObject, { connection }: RequestContext): Awaitable<object> {
  const uri = requireUri(params);
  if (!connection.followed?.has(uri)) limitFollowed([...(connection.followed ?? []), uri]);
  return andThen(connection.prefer({ follow: uri }), () => ({}));
}

export function unsubscribe(params: JsonObject, { connection }: RequestContext): Awaitable<object> {
  return andThen(connection.prefer({ unfollow: requireUri(params) }), () => ({}));
}

export function listen({ notifications }: JsonObject, { connection, call }: RequestContext): Promise<object> {
  if (call.arrival.via.answerOnly) throw new Refusal(406, INVALID_REQUEST, `Listening ${NEEDS_STREAM}`);
  const filter = readFilter(notifications);
  const uris = new Set(filter.resourceSubscriptions);
  const _meta = { [META_SUBSCRIPTION]: call.id };

  return new Promise((resolve) => {
    const stop = connection.registry.notices.listen((notice) => {
      if (!('uri' in notice ? uris.has(notice.uri) : filter[`${notice.list}ListChanged`])) return;
      const [method, params] = notificationOf(notice);
      call.notify(method, { ...params, _meta });
    });
    const end = connection.whileListening(() => {
      stop();
      resolve({ _meta });
    });
    call.onCancel(end);
    call.notify('notifications/subscriptions/acknowledged', { notifications: filter, _meta });
  });
}

function readFilter(wanted: unknown): SubscriptionFilter {
  if (!isObject(wanted)) throw invalidParams('subscriptions/listen needs "notifications" as an object');
  const uris = wanted.resourceSubscriptions ?? undefined;
  if (uris !== undefined) {
    if (!Array.isArray(uris) || !uris.every((uri) => typeof uri === 'string' && uri !== '')) {
      throw invalidParams('"resourceSubscriptions" must be an array of URIs');
    }
    limitFollowed(uris);
  }
  return {
    toolsListChanged: wanted.toolsListChanged === true || undefined,
    promptsListChanged: wanted.promptsListChanged === true || undefined,
    resourcesListChanged: wanted.resourcesListChanged === true || undefined,
    resourceSubscriptions: uris,
  };
}

function limitFollowed(uris: string[]): void {
  if (uris.reduce((length, uri) => length + uri.length, 0) <= MAX_FOLLOWED_LENGTH) return;
  throw invalidParams(`The subscribed URIs are over the limit of ${MAX_FOLLOWED_LENGTH} characters in all`);
}
