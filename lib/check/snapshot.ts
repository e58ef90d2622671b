// A server's tools, resources and prompts, kept to compare a later version with.
import type { JsonObject } from '../jsonrpc/json.ts';
import type { Version } from '../protocol/revisions.ts';
import { LISTS, type ListMethod } from './conversation.ts';
import type { Survey } from './live/survey.ts';
import { plain } from './rule.ts';

export const SNAPSHOT_FORMAT = 1;

export interface Snapshot {
  snapshot: typeof SNAPSHOT_FORMAT;
  /** The revision that it was read in, which decides the fields that it has. */
  revision: Version;
  tools: JsonObject[];
  prompts: JsonObject[];
  resources: JsonObject[];
  resourceTemplates: JsonObject[];
}

const KINDS = {
  'tools/list': 'tool',
  'prompts/list': 'prompt',
  'resources/list': 'resource',
  'resources/templates/list': 'template',
} as const;

/** One item of a snapshot, and what has become of it. */
export interface Change {
  kind: (typeof KINDS)[ListMethod];
  /** Its kind and its name, such as `tool add`. */
  subject: string;
  before: JsonObject;
  after?: JsonObject;
}

const METHODS = Object.keys(LISTS) as ListMethod[];

/** Nothing where a list could not be read to its end, since what is missing would then look removed. */
export function snapshotOf({ lists, capabilities, spoken: [revision] }: Survey): Snapshot | undefined {
  if (!revision || ['tools', 'prompts', 'resources'].some((name) => capabilities[name] && !lists.has(`${name}/list`))) {
    return undefined;
  }
  const members = METHODS.map((method) => {
    const [member, key] = LISTS[method];
    // A resource's size and date move with its contents, and the order of a list means nothing.
    const items = (lists.get(method)?.items ?? []).map(({ size, _meta, ...item }) => {
      if (member === 'resources') delete item.annotations;
      return item;
    });
    return [member, items.sort((a, b) => (plain(a[key]) < plain(b[key]) ? -1 : 1))];
  });
  return { snapshot: SNAPSHOT_FORMAT, revision, ...Object.fromEntries(members) };
}

/** Each item of `saved` beside its present self, and the subjects of those that are new. */
export function compareSnapshots(saved: Snapshot, present: Snapshot): { changes: Change[]; added: string[] } {
  const bySubject = (snapshot: Snapshot) =>
    new Map(
      METHODS.flatMap((method) => {
        const [[member, key], kind] = [LISTS[method], KINDS[method]];
        return snapshot[member].map((item) => [`${kind} ${plain(item[key])}`, { kind, item }] as const);
      }),
    );
  const [before, after] = [bySubject(saved), bySubject(present)];
  return {
    changes: [...before].map(([subject, { kind, item }]) => ({
      kind,
      subject,
      before: item,
      after: after.get(subject)?.item,
    })),
    added: [...after.keys()].filter((subject) => !before.has(subject)),
  };
}
