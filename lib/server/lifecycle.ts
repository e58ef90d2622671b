import { type Awaitable, andThen } from '../jsonrpc/awaitable.ts';
import { INVALID_REQUEST, RpcError } from '../jsonrpc/errors.ts';
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import { invalidParams } from '../protocol/errors.ts';
import { findRevision, NEWEST_LEGACY, type Revision, VERSIONS, withoutLaterFields } from '../protocol/revisions.ts';
import type { Implementation } from '../protocol/types.ts';
import type { RequestContext, Terms } from './context.ts';
import type { Registry } from './registry.ts';
import { readLogLevel } from './terms.ts';
import type { Preference, ToolConnection } from './tool-connection.ts';

export function initialize(params: JsonObject, { connection, call }: RequestContext): object {
  const { protocolVersion, capabilities, clientInfo } = params;
  if (call.arrival.reply !== call.arrival.via) throw new RpcError(INVALID_REQUEST, 'initialize cannot be in a batch');
  if (typeof protocolVersion !== 'string') throw invalidParams('initialize needs "protocolVersion" as a string');
  const offered = findRevision(protocolVersion);
  const revision = offered?.era === 'legacy' ? offered : NEWEST_LEGACY;
  const terms: Terms = {
    revision,
    capabilities: isObject(capabilities) ? capabilities : {},
    info: isObject(clientInfo) ? (clientInfo as unknown as Implementation) : undefined,
    logLevel: 'info',
  };
  connection.agree(connection.peer.keep?.(terms) ?? terms);
  const { registry } = connection;
  const serverInfo = withoutLaterFields('implementation', registry.info, revision);
  return { protocolVersion: revision.version, serverInfo, ...offer(registry, revision) };
}

export const discover = (_: JsonObject, { connection, terms }: RequestContext): object => ({
  supportedVersions: VERSIONS,
  ...offer(connection.registry, terms.revision),
});

const offer = ({ capabilities, options }: Registry, revision: Revision): object => ({
  capabilities: withoutLaterFields('capabilities', capabilities(), revision),
  instructions: options.instructions,
});

export function setLogLevel({ level }: JsonObject, { connection }: RequestContext): Awaitable<object> {
  const logLevel = readLogLevel(level);
  if (connection.handshake) connection.handshake.logLevel = logLevel;
  return prefer(connection, { logLevel });
}

/** The answer to a change of preference, which waits until every replica can know of it. */
export const prefer = ({ peer }: ToolConnection, preference: Preference): Awaitable<object> =>
  andThen(peer.prefer?.(preference), () => ({}));
