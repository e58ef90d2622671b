// Every difference between the revisions of MCP that we act on. No other file compares versions.
import type { Dialect } from '../jsonrpc/endpoint.ts';
import { INVALID_PARAMS } from '../jsonrpc/errors.ts';
import { RESOURCE_NOT_FOUND } from './errors.ts';

export type Version = '2024-11-05' | '2025-03-26' | '2025-06-18' | '2025-11-25' | '2026-07-28';

/** Legacy revisions open with `initialize`; in the modern era each request carries its own version. */
export type Era = 'legacy' | 'modern';

export interface Revision extends Dialect {
  version: Version;
  era: Era;
  /** How arguments that fail a tool's schema are answered: a JSON-RPC error, or a result with `isError`. */
  badArguments: 'error' | 'result';
  missingResource: number;
  content: readonly string[];
  structuredContent: 'none' | 'object' | 'any';
  /** `basic` is forms of single values; `full` adds URLs, titled choices and multiple choice. */
  elicitation: 'none' | 'basic' | 'full';
  /** Whether a URL elicitation carries an `elicitationId`. */
  elicitationIds: boolean;
  samplingTools: boolean;
  /** Whether a resumable stream opens with an empty event, which older clients would try to parse. */
  primesStreams: boolean;
}

const FIRST: Revision = {
  version: '2024-11-05',
  era: 'legacy',
  batches: false,
  unreadableId: null,
  badArguments: 'error',
  missingResource: RESOURCE_NOT_FOUND,
  content: ['text', 'image', 'resource'],
  structuredContent: 'none',
  elicitation: 'none',
  elicitationIds: false,
  samplingTools: false,
  primesStreams: false,
};

/** What a request speaks when it names no revision and follows no handshake. */
export const ASSUMED: Revision = {
  ...FIRST,
  version: '2025-03-26',
  batches: true,
  content: [...FIRST.content, 'audio'],
};

const JUNE_2025: Revision = {
  ...ASSUMED,
  version: '2025-06-18',
  batches: false,
  content: [...ASSUMED.content, 'resource_link'],
  structuredContent: 'object',
  elicitation: 'basic',
};

export const NEWEST_LEGACY: Revision = {
  ...JUNE_2025,
  version: '2025-11-25',
  unreadableId: undefined,
  badArguments: 'result',
  elicitation: 'full',
  elicitationIds: true,
  samplingTools: true,
  primesStreams: true,
};

export const NEWEST: Revision = {
  ...NEWEST_LEGACY,
  version: '2026-07-28',
  era: 'modern',
  missingResource: INVALID_PARAMS,
  structuredContent: 'any',
  elicitationIds: false,
  primesStreams: false,
};

/** Newest first. */
export const REVISIONS: readonly Revision[] = [NEWEST, NEWEST_LEGACY, JUNE_2025, ASSUMED, FIRST];
export const VERSIONS: readonly Version[] = REVISIONS.map(({ version }) => version);

export function findRevision(version: unknown): Revision | undefined {
  return REVISIONS[VERSIONS.indexOf(version as Version)];
}

export interface MethodRule {
  /** The only era that has the method. Absent where both do. */
  era?: Era;
  /** The result carries `ttlMs` and `cacheScope` in the modern era. */
  cacheable?: boolean;
  /** The parameter that the `Mcp-Name` header repeats. */
  named?: string;
}

/** The requests that a client may send. */
export const METHODS = {
  initialize: { era: 'legacy' },
  ping: { era: 'legacy' },
  'logging/setLevel': { era: 'legacy' },
  'resources/subscribe': { era: 'legacy' },
  'resources/unsubscribe': { era: 'legacy' },
  'server/discover': { era: 'modern', cacheable: true },
  'subscriptions/listen': { era: 'modern' },
  'tools/list': { cacheable: true },
  'tools/call': { named: 'name' },
  'resources/list': { cacheable: true },
  'resources/templates/list': { cacheable: true },
  'resources/read': { cacheable: true, named: 'uri' },
  'prompts/list': { cacheable: true },
  'prompts/get': { named: 'name' },
  'completion/complete': {},
} satisfies Record<string, MethodRule>;

/** For each kind of object, the fields that later revisions added, and the revision that added each. */
export const ADDED_FIELDS = {
  implementation: { title: '2025-06-18', description: '2025-11-25', icons: '2025-11-25', websiteUrl: '2025-11-25' },
  capabilities: { completions: '2025-03-26', extensions: '2026-07-28' },
  tool: {
    annotations: '2025-03-26',
    title: '2025-06-18',
    outputSchema: '2025-06-18',
    _meta: '2025-06-18',
    icons: '2025-11-25',
  },
  /** Resources and their templates, prompts and their arguments, content blocks and resource contents. */
  item: { title: '2025-06-18', _meta: '2025-06-18', icons: '2025-11-25' },
  annotations: { lastModified: '2025-06-18' },
  progress: { message: '2025-03-26' },
  read: { ttlMs: '2026-07-28', cacheScope: '2026-07-28' },
} satisfies Record<string, Record<string, Version>>;

/** `value` without the fields that `revision` does not have; `value` itself where it has none of them. */
export function withoutLaterFields<T extends object>(kind: keyof typeof ADDED_FIELDS, value: T, revision: Revision): T {
  const added: Record<string, Version> = ADDED_FIELDS[kind];
  let kept = value;
  for (const field in added) {
    if (field in value && (added[field] as Version) > revision.version) kept = { ...kept, [field]: undefined };
  }
  return kept;
}
