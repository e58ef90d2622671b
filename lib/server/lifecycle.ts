import { type Awaitable, andThen } from '../jsonrpc/awaitable.ts';
import { INVALID_REQUEST, RpcError } from '../jsonrpc/errors.ts';
import { isObject, type JsonObject, stringifyExact } from '../jsonrpc/json.ts';
import { invalidParams } from '../protocol/errors.ts';
import { findRevision, NEWEST_LEGACY, type Revision, VERSIONS, withoutLaterFields } from '../protocol/revisions.ts';
import type { RequestContext } from './context.ts';
import type { Registry } from './registry.ts';
import { readLogLevel } from './terms.ts';
import type { Preference, ToolConnection } from './tool-connection.ts';

/** A session keeps the client's capabilities, and there may be many sessions. */
const MAX_CAPABILITIES_LENGTH = 16_384;

export function initialize(params: JsonObject, { connection, call }: RequestContext): object {
  const { protocolVersion, capabilities, clientInfo } = params;
  if (call.arrival.reply !== call.arrival.via) throw new RpcError(INVALID_REQUEST, 'initialize cannot be in a batch');
  if (typeof protocolVersion !== 'string') throw invalidParams('initialize needs "protocolVersion" as a string');
  if (stringifyExact(capabilities ?? {}).length > MAX_CAPABILITIES_LENGTH) {
    throw invalidParams(`"capabilities" is over the limit of ${MAX_CAPABILITIES_LENGTH} characters`);
  }
  const offered = findRevision(protocolVersion);
  const revision = offered?.era === 'legacy' ? offered : NEWEST_LEGACY;
  connection.agree({
    revision,
    capabilities: isObject(capabilities) ? capabilities : {},
    info: isObject(clientInfo) ? { name: label(clientInfo.name), version: label(clientInfo.version) } : undefined,
    logLevel: 'info',
  });
  const { registry } = connection;
  const serverInfo = withoutLaterFields('implementation', registry.info, revision);
  return { protocolVersion: revision.version, serverInfo, ...offer(registry, revision) };
}

const label = (text: unknown): string => (typeof text === 'string' && text.length <= 256 ? text : '');

export const discover = (_: JsonObject, { connection, terms }: RequestContext): object => ({
  supportedVersions: VERSIONS,
  ...offer(connection.registry, terms.revision),
});

function offer({ capabilities, options }: Registry, revision: Revision): object {
  return {
    capabilities: withoutLaterFields('capabilities', capabilities, revision),
    instructions: options.instructions,
  };
}

export function setLogLevel({ level }: JsonObject, { connection }: RequestContext): Awaitable<object> {
  const logLevel = readLogLevel(level);
  if (connection.handshake) connection.handshake.logLevel = logLevel;
  return prefer(connection, { logLevel });
}

/** The answer to a change of preference, which waits until every replica can know of it. */
export const prefer = ({ peer }: ToolConnection, preference: Preference): Awaitable<object> =>
  andThen(peer.prefer?.(preference), () => ({}));
