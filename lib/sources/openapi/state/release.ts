import { GatewayError } from '../error.ts';
import type { Inputs } from '../request/build.ts';
import { type Credential, fromProfile, fromToken } from '../request/credentials.ts';
import { textOf } from '../request/styles.ts';
import { withoutScheme } from '../secrets.ts';
import { asText, type Dict, mapStrings, member } from '../values.ts';
import type { Bound, Session, State } from './session.ts';

const PLACEHOLDER = /\\\{\{|\{\{\s*([\w.-]+)\s*\}\}/g;
const JSON_TEXT = /^\s*(\[\s*)?[{[]\s*"/;
/** Placeholders could otherwise multiply a small call into a huge request. */
const MAX_FILLED_LENGTH = 2 ** 22;

type Kind = 'variables' | 'profiles';

function hasPlaceholder(value: unknown): boolean {
  if (typeof value !== 'object') return typeof value === 'string' && value.includes('{{');
  if (Array.isArray(value)) return value.some(hasPlaceholder);
  for (const key in value) if (hasPlaceholder((value as Dict)[key])) return true;
  return false;
}

export const unknownProfile = (profileName: string, { profiles }: State): GatewayError =>
  new GatewayError('Unknown auth profile.', { profileName, profiles: Object.keys(profiles) });

/** Hands stored variables and profiles to one request, if they belong to its origin. */
export class Release {
  /** The values that went into the request. */
  readonly used: string[] = [];
  /** What would have been sent unasked, had it belonged to this origin. */
  readonly withheld: string[] = [];
  readonly #session: Session;
  readonly #origin: string;
  readonly #unbound: [Kind, string][] = [];
  #filledLength = 0;

  constructor(session: Session, origin: string) {
    this.#session = session;
    this.#origin = origin;
  }

  /** Fills each `{{name}}` with text, which the request's builder converts to the declared type. */
  fill({ pathParams, query, headers, cookies, body, ignoreBodySchema }: Inputs): Inputs {
    const inputs = { pathParams, query, headers, cookies, body, ignoreBodySchema };
    return hasPlaceholder(inputs) ? (mapStrings(inputs, (text) => this.#fillText(text)) as Inputs) : inputs;
  }

  /** The `token` variable, and the named or else the active profile. */
  credentials(profileName: string | undefined): Credential[] {
    const { state } = this.#session;
    const name = profileName || state.activeProfile;
    if (name && !Object.hasOwn(state.profiles, name)) throw unknownProfile(name, state);
    const token = typeof state.variables.token?.value === 'string' && asText(this.#take('variables', 'token', false));
    if (token) this.used.push(withoutScheme(token));
    const profile = name && this.#take('profiles', name, Boolean(profileName));
    return [...(token ? [fromToken(token)] : []), ...(profile ? [fromProfile(profile as never)] : [])];
  }

  /** Those of every profile: an API may echo what an earlier call sent. */
  get secrets(): string[] {
    const profiles = Object.values(this.#session.state.profiles);
    return profiles.flatMap(({ value, origin }) => (origin === this.#origin ? fromProfile(value).secrets : []));
  }

  get bindsAny(): boolean {
    return this.#unbound.length > 0;
  }

  /** Ties what had no origin yet to this one, before it is sent. Of two calls that race for it, one is refused. */
  bind(): Promise<void> {
    return this.#session.change((state) => {
      for (const [kind, name] of this.#unbound) {
        const stored = member(state[kind], name) as Bound<unknown> | undefined;
        if (stored?.origin && stored.origin !== this.#origin) throw this.#refusal(kind, name, stored.origin);
        if (stored) stored.origin = this.#origin;
      }
    });
  }

  #fillText(text: string): string {
    const isJson = JSON_TEXT.test(text);
    return text.replace(PLACEHOLDER, (_, name: string | undefined) => {
      if (name === undefined) return '{{';
      const value = this.#variable(name);
      // In JSON that was sent as text, a value must not close its string and add a member.
      return isJson && typeof value === 'string' ? JSON.stringify(value).slice(1, -1) : textOf(value);
    });
  }

  #variable(path: string): unknown {
    const { variables } = this.#session.state;
    const [name = '', ...keys] = Object.hasOwn(variables, path) ? [path] : path.split('.');
    const value = Object.hasOwn(variables, name) ? keys.reduce(member, this.#take('variables', name, true)) : undefined;
    if (value === undefined) {
      throw new GatewayError(`Unknown variable {{${path}}}.`, {
        variables: Object.keys(variables),
        hint: `Nothing was sent. Pass the sessionId of the reply that stored it, or write \\{{${path}}} to send it as text.`,
      });
    }
    const text = textOf(value);
    this.#filledLength += text.length;
    if (this.#filledLength > MAX_FILLED_LENGTH)
      throw new GatewayError(`The variables fill in more than ${MAX_FILLED_LENGTH} characters.`);
    this.used.push(text);
    return value;
  }

  #take(kind: Kind, name: string, isAskedFor: boolean): unknown {
    const { value, origin } = this.#session.state[kind][name] as Bound<unknown>;
    if (origin === undefined) this.#unbound.push([kind, name]);
    if (origin === undefined || origin === this.#origin) return value;
    const refusal = this.#refusal(kind, name, origin);
    if (isAskedFor) throw refusal;
    this.withheld.push(refusal.message);
    return undefined;
  }

  #refusal(kind: Kind, name: string, origin: string): GatewayError {
    const what = kind === 'variables' ? 'variable' : 'auth profile';
    return new GatewayError(`The ${what} "${name}" belongs to ${origin}, so it is not sent to ${this.#origin}.`);
  }
}
