// Walks a message, and replaces its secrets with placeholders.
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import { MIN_LENGTH } from './copies.ts';
import type { HttpDetails } from './format.ts';
import { KnownSecrets } from './known.ts';
import { hideInText, isHarmless, mayHoldSecret, secretName } from './secrets.ts';
import { embed, embeddedJson, mapMembers } from './values.ts';

/** Its group is the variable that fills it. `:number` marks a secret that was not a string. */
export const PLACEHOLDER = /\{\{(PLAINWIRE_SECRET_\w+)(?::number)?\}\}/g;

/** Objects whose keys are names that someone chose, and whose members may be structure. */
const NAME_TABLES = new Set(['properties', '$defs', 'definitions', 'inputRequests', 'inputResponses']);
/** The keys that mark such a member as a schema, a question or an answer. */
const STRUCTURE = ['type', '$ref', 'anyOf', 'oneOf', 'allOf', 'enum', 'description', 'method', 'action'];
const UNTOUCHED_FIELDS = new Set(['progressToken', 'protocolVersion']);
/** Fields that the protocol and its schemas need as they are, unless they hold a secret that is no word. */
const PROTOCOL_FIELDS = new Set(['resultType', 'type', 'required', 'mimeType', 'role']);
const NO_WORD = /[^A-Za-z_]/;
/** Fields that look like secrets and are none, though a server may pack one into them. */
const OPAQUE_FIELDS = new Set(['cursor', 'nextCursor', 'requestState']);
/** An item of an array that names the next one: a flag, or the name of a header. */
const NAMES_NEXT = /^(--?[\w-]+|authorization|cookie|x-[\w-]+)$/i;

/** A token may be an object's key, but a password such as "params" must not rename the parts of a message. */
const MIN_SECRET_KEY_LENGTH = 20;

export class Redactor {
  readonly #known = new KnownSecrets();
  #isLearning = false;

  /** Takes note of the secrets among values that the user gave, such as an environment's. */
  learn(values: Record<string, string | readonly string[] | undefined>): void {
    this.#isLearning = true;
    for (const [key, value] of Object.entries(values)) {
      if (value && key.startsWith('PLAINWIRE_SECRET_')) this.assign(`${value}`, `{{${key}}}`);
      else this.value(value, key);
    }
    this.#isLearning = false;
  }

  /** Says that `placeholder` stands for `secret`. */
  assign(secret: string, placeholder: string): void {
    this.#known.add(secret, placeholder, this.#isLearning);
  }

  /** Whether the text of a message needs to go through `message`. */
  suspects(text: string): boolean {
    return mayHoldSecret(text) || this.#known.areIn(text);
  }

  /** A message or a batch without its secrets; the same object where it has none. */
  message(message: unknown): unknown {
    const { drawn } = this.#known;
    const redacted = this.#message(message);
    // A secret may stand in the open before the place that names it.
    return this.#known.drawn === drawn ? redacted : this.#message(redacted);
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
    if (UNTOUCHED_FIELDS.has(key) && typeof value !== 'object') return value;
    if (PROTOCOL_FIELDS.has(key) && typeof value === 'string') return this.#known.hideIn(value, NO_WORD);
    if (OPAQUE_FIELDS.has(key) && typeof value === 'string') return this.#known.hideIn(value);
    const name = secretName(key) ?? within;
    if (typeof value === 'string') return name && value ? this.#hide(value, name) : this.#string(value);
    if (typeof value === 'number' || typeof value === 'bigint') {
      const digits = `${value}`;
      const hidden = name ? this.#hide(digits, name) : digits.length >= MIN_LENGTH && this.#known.placeholderOf(digits);
      return hidden && hidden !== digits ? hidden.replace('}}', ':number}}') : value;
    }
    if (Array.isArray(value)) {
      return mapMembers(value, (item, index) => {
        const before = value[Number(index) - 1];
        const isNamed =
          typeof before === 'string' && NAMES_NEXT.test(before) && !(typeof item === 'string' && item.startsWith('--'));
        return this.value(item, isNamed ? before : key, name);
      });
    }
    if (!isObject(value)) return value;
    const label = value.name ?? value.key ?? value.Name ?? value.Key;
    const redacted = mapMembers(value, (member, inner) => {
      const isStructure = NAME_TABLES.has(key) && isObject(member) && STRUCTURE.some((mark) => mark in member);
      if (isStructure && !('value' in member)) return this.value(member, '', name);
      // A tool is listed as it is called.
      if (inner === 'name' && 'inputSchema' in value) return member;
      return this.value(member, /^[Vv]alue$/.test(inner) && typeof label === 'string' ? label : inner, name);
    });
    const rename = (inner: string) =>
      inner.length < MIN_SECRET_KEY_LENGTH ? this.#known.hideIn(inner, NO_WORD) : this.text(inner);
    if (Object.keys(value).every((inner) => rename(inner) === inner)) return redacted;
    return Object.fromEntries(Object.entries(redacted).map(([inner, member]) => [rename(inner), member]));
  }

  /** Running text without its secrets. */
  text(text: string): string {
    return this.suspects(text) ? this.#text(text) : text;
  }

  #text(text: string): string {
    // A label would give away only the first word of these.
    const whole = this.#known.hideIn(text, /[\s&"'\\<>]/);
    return this.#known.hideIn(hideInText(whole, (secret, name) => this.#hide(secret, name)));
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
    if (!inner) return this.#text(text);
    const redacted = this.value(inner);
    return redacted === inner ? text : embed(redacted, text);
  }

  #hide(value: string, name: string): string {
    const scheme = /^(Bearer|Basic) (?=.)/i.exec(value)?.[0] ?? '';
    const secret = value.slice(scheme.length);
    if (/^\{\{PLAINWIRE_SECRET_[\w:]+\}\}\W?$/.test(secret) || isHarmless(secret, name)) return value;
    const placeholder = this.#known.placeholderOf(secret) ?? this.#known.draw(name);
    this.assign(secret, placeholder);
    return scheme + placeholder;
  }
}
