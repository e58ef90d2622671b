// What the live server says differently each time, and how to say it back to it.
import { parseExact, stringifyExact } from '../../jsonrpc/json.ts';
import { type Change, Comparison } from '../compare.ts';
import { TranscriptError } from '../read.ts';
import { PLACEHOLDER, type Redactor } from '../redact.ts';
import { embed, embeddedJson, mapMembers, remember } from '../values.ts';
import { Ignored } from './ignore.ts';

/** The start of an id that replaces a recorded one, where two clients had the same id in flight. */
export const SPARE_ID = 'replay-';

/** The paths of values that a server chooses freely. */
const VOLATILE = [
  /^result\.(nextCursor|requestState)$/,
  /^params\.(requestId|elicitationId|_meta\.progressToken)$/,
  /^(result|params)(\.task|\.tasks\[\d+\]|\._meta\[[^\]]*\])?\.(taskId|createdAt|lastUpdatedAt)$/,
];
/** An ignored string that is no word or sentence may be a handle, which is then followed wherever it comes again. */
const HANDLE = /^(?![A-Z]?[a-z_]+$)\S{8,}$/;
const MAX_ALIASES = 10_000;
/** Those that a wire sets by itself, and those that were about the first client's own place. */
const UNSENT_HEADERS = /^(accept|content-.*|mcp-(session-id|protocol-version|method|name)|last-event-id|origin|host)$/;

export class Translator {
  readonly ignored = new Ignored();
  readonly #variables: Record<string, string | undefined>;
  readonly #redactor: Redactor;
  /** Live values by `FIELD VALUE` as recorded, with no field for a handle; and secrets that the server issued. */
  readonly #aliases = new Map<string, unknown>();

  constructor(variables: Record<string, string | undefined>, redactor: Redactor) {
    this.#variables = variables;
    this.#redactor = redactor;
    redactor.learn(variables);
  }

  /** Whether a live message is as good as the recorded one. If so, or if they are a pair anyway, learns from it. */
  matches(subject: string, recorded: unknown, live: unknown, isPair = false): boolean {
    const { changes, tolerated, captured } = this.#compare(subject, recorded, live);
    if (changes.length > 0 && !isPair) return false;
    for (const [variable, secret] of captured) {
      this.#alias(variable, secret);
      this.#redactor.assign(secret, `{{${variable}}}`);
    }
    for (const { path, recorded, live } of tolerated) {
      if (path === 'id' || live === undefined) continue;
      const isHandle = typeof recorded === 'string' && HANDLE.test(recorded) && typeof live === 'string';
      const field = path.endsWith('.nextCursor') ? 'cursor' : path.slice(path.lastIndexOf('.') + 1);
      if (isHandle) this.#alias(` ${recorded}`, live);
      else if (isVolatile(path) && typeof recorded !== 'object') this.#alias(`${field} ${recorded}`, live);
    }
    return changes.length === 0;
  }

  /** How a live message differs, with no secret in the account of it. */
  explain(subject: string, recorded: unknown, live: unknown): Comparison {
    const paths = new Set(this.#compare(subject, recorded, live).changes.map(({ path }) => path));
    // A file may hold in the open what would now be hidden, and that is no difference.
    const differs = (path: string) => paths.has(path) || [...paths].some((inner) => inner.startsWith(path));
    const isOnlyHidden = ({ path, recorded, live }: Change) =>
      recorded !== undefined && live !== undefined && !differs(path);
    return new Comparison(
      recorded,
      this.redacted(live),
      (change) => isOnlyHidden(change) || this.#tolerates(subject, change),
    );
  }

  redacted(live: unknown): unknown {
    return this.#redactor.message(live);
  }

  /** The text to send for a recorded message. `where` names its line in an error. */
  outgoing(message: unknown, where: () => string): string {
    const text = stringifyExact(message);
    if (this.#aliases.size === 0 && !text.includes('{{PLAINWIRE_SECRET_')) return text;
    return stringifyExact(this.#translate(message, '', where));
  }

  /** The recorded headers that are to be sent. One whose secret is not at hand is left for the target to give. */
  headers(recorded: Record<string, string>): Record<string, string> {
    const headers: Record<string, string> = {};
    for (const [name, value] of Object.entries(recorded)) {
      const filled = value.replace(PLACEHOLDER, (placeholder, variable) => this.#variables[variable] ?? placeholder);
      if (!UNSENT_HEADERS.test(name) && filled.search(PLACEHOLDER) === -1) headers[name] = filled;
    }
    return headers;
  }

  fill(text: string, where: () => string): string {
    return text.replace(PLACEHOLDER, (_, variable) => {
      const secret = this.#variables[variable] ?? this.#aliases.get(variable);
      if (secret !== undefined) return secret as string;
      throw new TranscriptError(`${where()}: a secret was left out here. Give it in the variable ${variable}`);
    });
  }

  #translate(value: unknown, field: string, where: () => string): unknown {
    if (typeof value === 'object')
      return value && mapMembers(value, (member, key) => this.#translate(member, key, where));
    const alias = this.#aliases.get(`${field} ${value}`) ?? this.#aliases.get(` ${value}`);
    if (alias !== undefined || typeof value !== 'string' || !value.includes('{{PLAINWIRE_SECRET_'))
      return alias ?? value;
    const inner = embeddedJson(value);
    if (inner) return embed(this.#translate(inner, '', where), value);
    const filled = this.fill(value, where);
    return value.endsWith(':number}}') && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(filled) ? parseExact(filled) : filled;
  }

  #compare(subject: string, recorded: unknown, live: unknown): Comparison {
    return new Comparison(recorded, live, (change) => this.#tolerates(subject, change));
  }

  #tolerates(subject: string, change: Change): boolean {
    return this.#isChosenFreely(change) || this.ignored.has(subject, change.path);
  }

  #isChosenFreely({ path, recorded, live }: Change): boolean {
    if (recorded === undefined || live === undefined) return false;
    if (path === 'id' || (isVolatile(path) && (recorded === null) === (live === null))) return true;
    if (typeof live !== 'string' || typeof recorded === 'object') return false;
    return (
      this.#aliases.get(` ${recorded}`) === live || (path.endsWith('/subscriptionId"]') && live.startsWith(SPARE_ID))
    );
  }

  #alias(key: string, live: unknown): void {
    remember(this.#aliases, key, live, MAX_ALIASES);
  }
}

function isVolatile(path: string): boolean {
  return VOLATILE.some((pattern) => pattern.test(path));
}
