// The secrets met so far. Their placeholders are numbered in order of appearance, and so say nothing of the value.
import { CopyFinder, MIN_LENGTH, type Spelling, spellingsOf } from './copies.ts';
import { remember } from './values.ts';

const MAX_TRACKED_LENGTH = 8192;
const MAX_TRACKED = 256;
const MAX_NAMES = 1000;

type Secrets = Map<string, { placeholder: string; spellings: Spelling[] }>;

export class KnownSecrets {
  /** How many placeholders have been made. */
  drawn = 0;
  /** By value, the least recently named first. No number of secrets in the traffic can push out those of the user. */
  readonly #seen: Secrets = new Map();
  readonly #given: Secrets = new Map();
  /** The placeholders of encoded copies, each of which has its own, since a replay must send it as it was. */
  readonly #copies = new Map<string, string>();
  readonly #counts = new Map<string, number>();
  #finder: CopyFinder | undefined;
  #added = 0;

  /** `isGiven` says that it is the user's, and not from the traffic. */
  add(secret: string, placeholder: string, isGiven: boolean): void {
    if (secret.length > MAX_TRACKED_LENGTH || this.#given.has(secret)) return;
    const secrets = isGiven ? this.#given : this.#seen;
    const known = secrets.get(secret);
    const spellings = known?.spellings ?? spellingsOf(secret, placeholder.replace(/^\{\{PLAINWIRE_SECRET_|\}\}$/g, ''));
    remember(secrets, secret, { placeholder, spellings }, MAX_TRACKED);
    if (known) return;
    // Now and then it is made anew, without those that have been forgotten.
    if (this.#finder && ++this.#added % MAX_TRACKED > 0) this.#finder.add(spellings);
    else {
      this.#finder = new CopyFinder();
      for (const each of this.#all()) this.#finder.add(each.spellings);
    }
  }

  placeholderOf(secret: string): string | undefined {
    return (this.#given.get(secret) ?? this.#seen.get(secret))?.placeholder;
  }

  /** A placeholder that no other secret has. */
  draw(wanted: string): string {
    const name = this.#counts.has(wanted) || this.#counts.size < MAX_NAMES ? wanted : 'OTHER';
    const count = (this.#counts.get(name) ?? 0) + 1;
    this.#counts.set(name, count);
    this.drawn++;
    const placeholder = `{{PLAINWIRE_SECRET_${name}${count > 1 ? `_${count}` : ''}}}`;
    // The user may have given it, or a replay may have met it in its file.
    return this.#all().some((each) => each.placeholder === placeholder) ? this.draw(name) : placeholder;
  }

  areIn(text: string): boolean {
    return Boolean(this.#finder?.find(text).length);
  }

  /** `text` without their copies, or without the copies that match `only`. */
  hideIn(text: string, only?: RegExp): string {
    const finder = this.#finder;
    if (!finder || text.length < MIN_LENGTH) return text;
    const hideCopies = (part: string): string => {
      let result = '';
      let copied = 0;
      for (const { start, end, name } of finder.find(part)) {
        const copy = part.slice(start, end);
        if (only && !only.test(copy)) continue;
        result += part.slice(copied, start) + (this.placeholderOf(copy) ?? this.#forEncoded(copy, name));
        copied = end;
      }
      return result + part.slice(copied);
    };
    const parts = text.split(/(\{\{PLAINWIRE_SECRET_[\w:]+\}\})/);
    return parts.map((part, index) => (index % 2 ? part : hideCopies(part))).join('');
  }

  #forEncoded(copy: string, name: string): string {
    // A long one, such as a file, is known by its length and its ends.
    const key = `${copy.length} ${copy.slice(0, MAX_TRACKED_LENGTH / 2)}${copy.slice(-MAX_TRACKED_LENGTH / 2)}`;
    const placeholder = this.#copies.get(key) ?? this.draw(`${name}_ENCODED`);
    remember(this.#copies, key, placeholder, MAX_TRACKED);
    return placeholder;
  }

  #all() {
    return [...this.#given.values(), ...this.#seen.values()];
  }
}
