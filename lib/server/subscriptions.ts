// How changes reach clients: through the session in the legacy era, through `subscriptions/listen` in the modern.
import type { Awaitable } from '../jsonrpc/awaitable.ts';
import { INVALID_REQUEST } from '../jsonrpc/errors.ts';
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import { invalidParams, Refusal } from '../protocol/errors.ts';
import { META_SUBSCRIPTION } from '../protocol/meta.ts';
import type { SubscriptionFilter } from '../protocol/types.ts';
import type { ServerContext } from './connection.ts';
import { NEEDS_STREAM } from './context.ts';
import { prefer } from './lifecycle.ts';
import { type Notices, notificationOf } from './notices.ts';
import { requireUri } from './resources.ts';

/** The length of all the URIs that one session or one listening request follows. */
const MAX_FOLLOWED_LENGTH = 65_536;

export function subscribe(params: JsonObject, { connection }: ServerContext): Awaitable<object> {
  const uri = requireUri(params);
  if (!connection.followed?.has(uri)) limitFollowed([...(connection.followed ?? []), uri]);
  connection.followed = (connection.followed ?? new Set()).add(uri);
  return prefer(connection, { follow: uri });
}

export function unsubscribe(params: JsonObject, { connection }: ServerContext): Awaitable<object> {
  const uri = requireUri(params);
  connection.followed?.delete(uri);
  return prefer(connection, { unfollow: uri });
}

export function listen(
  { notifications }: JsonObject,
  { connection, call, caller }: ServerContext,
  notices: Notices,
): Promise<object> {
  if (call.arrival.via.answerOnly) throw new Refusal(406, INVALID_REQUEST, `Listening ${NEEDS_STREAM}`);
  const filter = readFilter(notifications);
  const uris = new Set(filter.resourceSubscriptions);
  const _meta = { [META_SUBSCRIPTION]: call.id };

  return new Promise((resolve) => {
    const stop = notices.listen((notice) => {
      if (!('uri' in notice ? uris.has(notice.uri) : filter[`${notice.list}ListChanged`])) return;
      const [method, params] = notificationOf(notice);
      call.notify(method, { ...params, _meta });
    });
    const end = connection.whileListening(() => {
      stop();
      resolve({ _meta });
    }, caller);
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
