// Replaces secrets with placeholders, which are numbered in order of appearance and so say nothing of the value.
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import type { HttpDetails } from './format.ts';
import { embed, embeddedJson, mapMembers, remember } from './values.ts';

/** Its group is the variable that fills it. `:number` marks a secret that was not a string. */
export const PLACEHOLDER = /\{\{(PLAINWIRE_SECRET_\w+)(?::number)?\}\}/g;

/** A name, in upper snake case, whose value is a secret. */
const SECRET_NAME =
  /(PASSWORDS?|PASSWD|PASSPHRASE|(^|_)PASS|_PWD|SECRETS?|TOKEN|CREDENTIALS?|AUTHORIZATION|(^|_)AUTH|COOKIES?|JWT|MCP_SESSION_ID|(API|ACCESS|PRIVATE|SECRET|SIGNING|ENCRYPTION|SUBSCRIPTION|^X_\w+)_?KEYS?)(_\d+)?$/;
const HARMLESS_NAME = /(PROGRESS|PAGE|PAGINATION|NEXT|CONTINUATION|SYNC)_?TOKEN$/;
/** Names that are secrets only in a URL's query. */
const SECRET_PARAMETER = /^(KEY|CODE|SESSION_ID|SIG|(.*_)?SIGNATURE)$/;
/** Objects whose keys are names that someone chose, and whose members are structure. */
const NAME_TABLES = new Set(['properties', '$defs', 'definitions', 'inputRequests', 'inputResponses']);
/** Fields that the protocol needs as they are. */
const PROTOCOL_FIELDS = new Set(['progressToken', 'cursor', 'nextCursor', 'requestState', 'protocolVersion']);

/** Credentials that their shape gives away. The group, if any, is the text before the secret. */
const SHAPES: [name: string, pattern: RegExp][] = [
  ['PRIVATE_KEY', /()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)/g],
  ['PASSWORD', /(:\/\/[^\s/:@]{0,256}:)[^\s/@]{1,256}(?=@)/g],
  ['TOKEN', /(\bBearer )(?=[a-z]*[^a-z\s])[\w.~+/-]{12,}=*/gi],
  ['TOKEN', /(authorization: Basic )[\w+/]+=*/gi],
  ['TOKEN', /()(?<![\w-])(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{35})/g],
  ['TOKEN', /()(?<![\w-])(?:sk-|[sr]k_live_|gh[opsur]_|github_pat_|glpat-|xox[abps]-)[\w-]{20,}/g],
];
/** `name=`, `name = `, `name: ` or `"name": ` in running text, and the value that follows one. */
const LABEL = /([?&#]?)(?<![\w-])([\w-]{3,64})(=| = |\\?["']?: ?(?=\\?["'])|: )(\\?["'])?/g;
const BARE_VALUE = /(?:(?:Bearer|Basic) )?[^\s&"'\\<>]+/y;
const QUOTED_VALUE = { '"': /(?:[^"\\\n]|\\[^"]|\\"(?![,}\s]|$))+/y, "'": /[^'\n]+/y };
/** Text that matches none of these three holds no secret by name or by shape. As one pattern they are far slower. */
const NAME_HINT =
  /(?:pass(?:word|wd|phrase)?|pwd|secret|token(?<!progresstoken)|credential|auth(?:orization)?|cookie|jwt|session.?id|key|[?&#](?:code|sig)|signature)s?(?:[\W_]\d{1,9})? ?(?:["'\\=:]|$)/i;
const SHAPE_HINT = /earer |EARER |eyJ|A[KS]IA|AIza|E KEY-/;
const PUNCTUATION_HINT =
  /[-_@\\](?:(?<=sk-|k_live_|gh[opsur]_|_pat_|glpat-|xox.-|:\/\/[^\s/@"]{1,512}@)|(?<=\\)(?:u00[2-7]|\/))/;

/** A secret that has been seen is replaced wherever it comes again, unless it is so short that it may be chance. */
const MIN_TRACKED_LENGTH = 6;
/** A token may be an object's key, but a password such as "params" must not rename the parts of a message. */
const MIN_SECRET_KEY_LENGTH = 20;
const MAX_TRACKED_LENGTH = 8192;
const MAX_TRACKED = 256;
const MAX_NAMES = 1000;

/** `trace` is the part of the secret that is the same however often JSON has escaped it. A short one has none. */
type Secrets = Map<string, { placeholder: string; trace: string | undefined }>;

export class Redactor {
  /** By value, the least recently named first. No number of secrets in the traffic can push out those of the user. */
  readonly #seen: Secrets = new Map();
  readonly #given: Secrets = new Map();
  readonly #counts = new Map<string, number>();
  #isLearning = false;
  #drawn = 0;

  /** Takes note of the secrets among values that the user gave, such as an environment's. */
  learn(values: Record<string, string | undefined>): void {
    this.#isLearning = true;
    for (const [key, value] of Object.entries(values)) {
      if (value && key.startsWith('PLAINWIRE_SECRET_')) this.assign(value, `{{${key}}}`);
      else this.value(value, key);
    }
    this.#isLearning = false;
  }

  /** Says that `placeholder` stands for `secret`. */
  assign(secret: string, placeholder: string): void {
    if (secret.length > MAX_TRACKED_LENGTH || this.#given.has(secret)) return;
    const longest = secret.split(/[^ -~]|["\\/]/).reduce((best, part) => (part.length > best.length ? part : best));
    const trace = secret.length >= MIN_TRACKED_LENGTH ? longest : undefined;
    remember(this.#isLearning ? this.#given : this.#seen, secret, { placeholder, trace }, MAX_TRACKED);
  }

  /** Whether the text of a message needs to go through `message`. */
  suspects(text: string): boolean {
    if (NAME_HINT.test(text) || SHAPE_HINT.test(text) || PUNCTUATION_HINT.test(text)) return true;
    for (const secrets of [this.#given, this.#seen]) {
      for (const { trace } of secrets.values()) if (trace !== undefined && text.includes(trace)) return true;
    }
    return false;
  }

  /** A message or a batch without its secrets; the same object where it has none. */
  message(message: unknown): unknown {
    const drawn = this.#drawn;
    const redacted = this.#message(message);
    // A secret may stand in the open before the place that names it.
    return this.#drawn === drawn ? redacted : this.#message(redacted);
  }

  /** The details of an HTTP exchange without their secrets. `body` is the redacted text of its body. */
  http({ url, headers, ...rest }: HttpDetails, body: string): HttpDetails {
    const redact = (value: unknown, name: string) => {
      // These repeat a part of the body, perhaps in base64, under a name that need not give it away.
      const mirrors = /^mcp-(param-|name$)/.test(name) && body.includes('{{PLAINWIRE_SECRET_');
      if (mirrors && !body.includes(value as string)) return '{{PLAINWIRE_SECRET_MIRRORED}}';
      return this.value(value, name);
    };
    return { ...rest, url: url && this.text(url), headers: headers && mapMembers(headers, redact) };
  }

  /** Any JSON without its secrets. `key` is its name, and `within` that of a secret that it is part of. */
  value(value: unknown, key = '', within?: string): unknown {
    if (PROTOCOL_FIELDS.has(key) && typeof value !== 'object') return value;
    const name = secretName(key) ?? within;
    if (typeof value === 'string') return name && value ? this.#hide(value, name) : this.#string(value);
    if (typeof value === 'number' || typeof value === 'bigint') {
      return name ? this.#hide(`${value}`, name).replace('}}', ':number}}') : value;
    }
    if (Array.isArray(value)) return mapMembers(value, (item) => this.value(item, '', name));
    if (!isObject(value)) return value;
    const label = value.name ?? value.key;
    const redacted = mapMembers(value, (member, inner) => {
      if (NAME_TABLES.has(key) && isObject(member)) return this.value(member, '', name);
      return this.value(member, inner === 'value' && typeof label === 'string' ? label : inner, name);
    });
    const rename = (inner: string) => (inner.length < MIN_SECRET_KEY_LENGTH ? inner : this.text(inner));
    if (Object.keys(value).every((inner) => rename(inner) === inner)) return redacted;
    return Object.fromEntries(Object.entries(redacted).map(([inner, member]) => [rename(inner), member]));
  }

  /** Running text without its secrets. */
  text(text: string): string {
    if (!this.suspects(text)) return text;
    let result = text;
    for (const [name, pattern] of SHAPES) {
      result = result.replace(pattern, (all, lead = '') => lead + this.#hide(all.slice(lead.length), name));
    }
    if (NAME_HINT.test(result)) result = this.#labelled(result);
    const tracked = [...this.#given, ...this.#seen].filter(
      ([secret, { trace }]) => trace !== undefined && result.includes(secret),
    );
    for (const [secret, { placeholder }] of tracked.sort(([a], [b]) => b.length - a.length)) {
      const parts = result.split(/(\{\{PLAINWIRE_SECRET_[\w:]+\}\})/);
      result = parts.map((part, index) => (index % 2 ? part : part.replaceAll(secret, placeholder))).join('');
    }
    return result;
  }

  #message(message: unknown): unknown {
    if (Array.isArray(message)) return mapMembers(message, (item) => this.#message(item));
    if (!isObject(message)) return this.value(message);
    // What was called must show, even to a caller who first sends its name as a password.
    const redacted = this.value({ ...message, jsonrpc: 0, id: 0, method: 0 }) as JsonObject;
    const { params } = message;
    if (isObject(params) && redacted.params !== params && 'name' in params) {
      (redacted.params as JsonObject).name = params.name;
    }
    return mapMembers(message, (member, key) => (/^(jsonrpc|id|method)$/.test(key) ? member : redacted[key]));
  }

  #string(text: string): string {
    if (!this.suspects(text)) return text;
    const inner = embeddedJson(text);
    if (!inner) return this.text(text);
    const redacted = this.value(inner);
    return redacted === inner ? text : embed(redacted, text);
  }

  #labelled(text: string): string {
    let result = '';
    let copied = 0;
    for (const { 0: label, 1: inQuery, 2: key = '', 3: sign = '', 4: quote, index } of text.matchAll(LABEL)) {
      const name = secretName(key, inQuery !== '' && sign === '=');
      if (!name || index < copied) continue;
      const pattern = quote ? QUOTED_VALUE[quote.at(-1) as '"'] : BARE_VALUE;
      pattern.lastIndex = index + label.length;
      const secret = pattern.exec(text)?.[0];
      // After a space, a plain word is more likely prose ("Invalid token: expired") or code than a secret.
      if (!secret || (sign.endsWith(' ') && !quote && !name.includes('PASS') && /^[A-Z]?[a-z]{0,15}\W?$/.test(secret)))
        continue;
      result += text.slice(copied, index + label.length) + this.#hide(secret, name);
      copied = index + label.length + secret.length;
    }
    return result + text.slice(copied);
  }

  #hide(value: string, name: string): string {
    const scheme = /^(Bearer|Basic) (?=.)/i.exec(value)?.[0] ?? '';
    const secret = value.slice(scheme.length);
    if (/^\{\{PLAINWIRE_SECRET_[\w:]+\}\}\W?$/.test(secret)) return value;
    const placeholder = (this.#given.get(secret) ?? this.#seen.get(secret))?.placeholder ?? this.#draw(name);
    this.assign(secret, placeholder);
    return scheme + placeholder;
  }

  #draw(wanted: string): string {
    const name = this.#counts.has(wanted) || this.#counts.size < MAX_NAMES ? wanted : 'OTHER';
    const count = (this.#counts.get(name) ?? 0) + 1;
    this.#counts.set(name, count);
    this.#drawn++;
    const placeholder = `{{PLAINWIRE_SECRET_${name}${count > 1 ? `_${count}` : ''}}}`;
    return [...this.#given.values()].some((given) => given.placeholder === placeholder)
      ? this.#draw(name)
      : placeholder;
  }
}

/** The name for the placeholder, where `key` names a secret. */
function secretName(key: string, inQuery = false): string | undefined {
  if (!inQuery && !NAME_HINT.test(key)) return undefined;
  const name = key
    .slice(-64)
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[^a-z\d]+/gi, '_')
    .toUpperCase();
  const isSecret = (SECRET_NAME.test(name) && !HARMLESS_NAME.test(name)) || (inQuery && SECRET_PARAMETER.test(name));
  return isSecret ? name.replace(/_\d+$/, '') : undefined;
}
