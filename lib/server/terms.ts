// Works out which revision a request speaks, so that both eras share one endpoint.
import { INVALID_PARAMS } from '../jsonrpc/errors.ts';
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import { Refusal, UNSUPPORTED_VERSION } from '../protocol/errors.ts';
import { type HttpHead, requireHeader, VERSION_HEADER } from '../protocol/headers.ts';
import { META_CAPABILITIES, META_CLIENT_INFO, META_LOG_LEVEL, META_VERSION } from '../protocol/meta.ts';
import { ASSUMED, findRevision, type Revision, VERSIONS } from '../protocol/revisions.ts';
import { type Implementation, LOG_LEVELS, type LogLevel } from '../protocol/types.ts';
import type { Terms } from './context.ts';

export function termsOf(params: JsonObject, http: HttpHead | undefined, handshake: Terms | undefined): Terms {
  const meta = params._meta as JsonObject | null | undefined;
  const declared = meta?.[META_VERSION];
  if (declared === undefined) {
    const header = http?.header(VERSION_HEADER);
    const revision = header === undefined ? ASSUMED : supported(header);
    if (revision.era === 'modern') throw missingMeta(META_VERSION);
    return handshake ?? withoutHandshake(revision);
  }
  if (typeof declared !== 'string') throw missingMeta(META_VERSION);
  if (http) requireHeader(http, VERSION_HEADER, declared);
  const revision = supported(declared);
  if (revision.era === 'legacy') return handshake ?? withoutHandshake(revision);

  const { [META_CAPABILITIES]: capabilities, [META_CLIENT_INFO]: info, [META_LOG_LEVEL]: level } = meta as JsonObject;
  if (!isObject(capabilities)) throw missingMeta(META_CAPABILITIES);
  const logLevel = level === undefined ? undefined : readLogLevel(level);
  return { revision, capabilities, info: isObject(info) ? (info as unknown as Implementation) : undefined, logLevel };
}

export const withoutHandshake = (revision: Revision): Terms => ({
  revision,
  capabilities: {},
  info: undefined,
  logLevel: 'info',
});

export function readLogLevel(level: unknown): LogLevel {
  if (LOG_LEVELS.includes(level as LogLevel)) return level as LogLevel;
  throw new Refusal(400, INVALID_PARAMS, `The log level must be one of ${LOG_LEVELS.join(', ')}`);
}

export const missingMeta = (key: string): Refusal =>
  new Refusal(400, INVALID_PARAMS, `This request needs "${key}" in params._meta`);

export function supported(requested: string): Revision {
  const revision = findRevision(requested);
  if (revision) return revision;
  throw unsupportedVersion(requested);
}

export function unsupportedVersion(requested: string): Refusal {
  const message = `Unsupported protocol version. Use one of ${VERSIONS.join(', ')}`;
  return new Refusal(400, UNSUPPORTED_VERSION, message, { supported: VERSIONS, requested });
}
