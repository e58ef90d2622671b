import { type JsonObject, stringifyExact } from '../jsonrpc/json.ts';
import { NEWEST, type Version } from '../protocol/revisions.ts';
import { didYouMean } from '../text/suggest.ts';
import { readTranscript } from '../transcript/file.ts';
import { type Entry, type Header, isHeader } from '../transcript/format.ts';
import { Redactor } from '../transcript/redact.ts';
import { remember } from '../transcript/values.ts';
import type { Target } from '../transcript/wires/target.ts';
import { Conversation, type Known, type Listing } from './conversation.ts';
import { type Finding, Findings, type Policy } from './findings.ts';
import { Judge } from './judge.ts';
import { Survey, type SurveyOptions } from './live/survey.ts';
import { wayTo } from './live/ways.ts';
import { plain, type Rule } from './rule.ts';
import { BYTES_PER_TOKEN, slugOf } from './rules/clients.ts';
import { RULES } from './rules/index.ts';
import { compareSnapshots, type Snapshot, snapshotOf } from './snapshot.ts';

/** How many of a transcript's connections are followed at a time. The one that has been quiet longest is forgotten. */
const MAX_CONNECTIONS = 1000;

export interface RuleOptions extends Policy {
  /** The clients to warn about, such as `cursor`, or `all`. By default, all but those that are only checked on request. */
  clients?: readonly string[];
}

export interface CheckOptions extends RuleOptions, SurveyOptions {
  /** An earlier report's snapshot. A breaking change from it fails the run. */
  snapshot?: Snapshot;
}

export interface Report {
  /** Whether the server could be checked, and no finding fails the run. */
  ok: boolean;
  server?: { name: string; version: string };
  /** Those that were checked, newest first. */
  revisions: Version[];
  /** The size of the tool list as compact JSON, with a rough count of tokens. */
  tools?: { count: number; bytes: number; tokens: number };
  /** The worst first. */
  findings: Finding[];
  /** The ids of the rules that were in force. */
  rules: string[];
  /** What was passed over, and why. */
  notes: string[];
  /** Why no more than the server's refusal could be checked. */
  problem?: string;
  /** What the server offers now, if all its lists could be read. */
  snapshot?: Snapshot;
}

/** The rules in force. Throws a `RangeError` at the name of a client that has none. */
export function rulesFor(clients: readonly string[] | undefined): Rule[] {
  const known = [...new Set(RULES.flatMap(({ client }) => (client ? slugOf(client) : []))), 'all', 'none'];
  const wanted = clients?.map(slugOf);
  const unknown = wanted?.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new RangeError(
      `There is no client "${unknown}".${didYouMean(unknown, known) || ` Use one of ${known.join(', ')}`}`,
    );
  }
  return RULES.filter(
    ({ client, optIn }) => !client || (wanted ? wanted.includes('all') || wanted.includes(slugOf(client)) : !optIn),
  );
}

/**
 * Checks a server in each revision that it speaks. What the server does wrong is a finding; this rejects only where the
 * program cannot be started or the address cannot be reached, with a `ConnectionError`.
 */
export async function check(target: Target, options: CheckOptions = {}): Promise<Report> {
  return checkWith(rulesFor(options.clients), target, options);
}

export async function checkWith(rules: Rule[], target: Target, options: CheckOptions): Promise<Report> {
  const redactor = new Redactor();
  const findings = new Findings(options, redactor);
  const judge = new Judge(rules, findings, ['server']);
  const survey = new Survey(await wayTo(target, redactor), judge, options);
  await survey.run();

  const snapshot = snapshotOf(survey);
  const { known, spoken, lists, notes, problem } = survey;
  if (options.snapshot && snapshot) {
    const { changes, added } = compareSnapshots(options.snapshot, snapshot);
    for (const change of changes) {
      const evidence = () => [change.after && { from: 'server' as const, message: change.after }];
      judge.apply('change', { versions: [snapshot.revision], evidence }, (rule) => rule.change?.(change));
    }
    if (snapshot.revision !== options.snapshot.revision)
      notes.add(`The snapshot was read in another revision than ${snapshot.revision}`);
    if (added.length > 0)
      notes.add(`New since the snapshot: ${added.slice(0, 20).join(', ')}${added.length > 20 ? ' and more' : ''}`);
  } else if (options.snapshot && spoken.length > 0) {
    judge.trouble('unavailable', 'The lists could not all be read, so the snapshot was not compared', {
      versions: [NEWEST.version],
      evidence: () => [],
    });
  }
  const report = reportOf(
    findings,
    rules,
    known,
    spoken,
    lists.get('tools/list'),
    [...notes].map((note) => redactor.text(note)),
  );
  return { ...report, ok: report.ok && !problem, problem, snapshot };
}

/** Applies the rules that need no live server to a transcript, for both its sides. Rejects with a `TranscriptError`. */
export async function checkTranscript(
  source: string | URL | Iterable<Header | Entry> | AsyncIterable<Header | Entry>,
  options: RuleOptions = {},
): Promise<Report> {
  const rules = rulesFor(options.clients).filter(
    (rule) => rule.message || rule.junk || rule.http || rule.list || rule.tool,
  );
  const findings = new Findings(options, new Redactor());
  const judge = new Judge(rules, findings, ['client', 'server']);
  const notes: string[] = [];
  const revisions = new Set<Version>();
  const conversations = new Map<unknown, Conversation>();
  let header: Header | undefined;
  let known: Known = {};
  let tools: Listing | undefined;
  const isFile = typeof source === 'string' || source instanceof URL;
  for await (const item of isFile ? readTranscript(source, (warning) => notes.push(warning)) : source) {
    if (isHeader(item)) {
      header = item;
      known = {};
      conversations.clear();
      continue;
    }
    // An audit log does not say what carried it, and has several connections whichever that was.
    const transport = header?.transport ?? (item.connection === undefined ? 'stdio' : undefined);
    const conversation = conversations.get(item.connection) ?? new Conversation(judge, known, transport);
    remember(conversations, item.connection, conversation, MAX_CONNECTIONS);
    for (const { result, versions } of conversation.add(item))
      if (result && versions.length === 1) revisions.add(versions[0] as Version);
    tools = conversation.wholeLists.get('tools/list') ?? tools;
  }
  if (conversations.size === 0) notes.push('The last run in the transcript has no messages');
  return reportOf(findings, rules, known, [...revisions].sort().reverse(), tools, notes);
}

function reportOf(
  all: Findings,
  rules: Rule[],
  { info }: Known,
  revisions: Version[],
  tools: Listing | undefined,
  notes: string[],
): Report {
  const findings = all.list();
  return {
    ok: !findings.some(({ fails }) => fails),
    server: info && { name: plain(info.name), version: plain(info.version) },
    revisions,
    tools: tools && sizeOf(tools.items),
    findings,
    rules: rules.map(({ id }) => id),
    notes,
  };
}

function sizeOf(tools: JsonObject[]): Report['tools'] {
  const bytes = Buffer.byteLength(stringifyExact(tools));
  return { count: tools.length, bytes, tokens: Math.round(bytes / BYTES_PER_TOKEN) };
}
