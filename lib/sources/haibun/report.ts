// Makes what a step returns fit to leave the process.

const MAX_DEPTH = 32;
const MAX_VALUES = 100_000;
/** Masking a shorter text would garble a result, and show where that text occurs. */
const MIN_SECRET_LENGTH = 4;
const SECRET_NAME =
  /passw|passphrase|secret|token|credential|cookie|(^|_|api)(key|pass|pwd|auth|authorization|jwt)($|_)/i;
/** The password in a URL, or the user name where there is none. */
const URL_LOGIN = /:\/\/(?:[^/:@]*:([^/]+)|([^/:@]{16,}))@/;
/** An unbroken run of letters and digits that no word or number is. */
const OPAQUE = /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20}/i;
const STACK_FRAMES = /\n {4}at .*:\d+:\d+\)?(\n {4}at .*)*/g;

/** The values, among some environment variables, that are secret by their names or their looks. */
export function secretsAmong(variables: object = {}): string[] {
  return Object.entries(variables).flatMap(([name, value]) => {
    if (SECRET_NAME.test(name.replace(/(?<=[a-z])(?=[A-Z])|\W/g, '_'))) return [value].flat().map(String);
    const [, password, user] = URL_LOGIN.exec(String(value)) ?? [];
    const tokens = String(value).match(/[\w+.-]{20,}/g) ?? [];
    return [password ?? user ?? [], ...tokens.filter((token) => token !== user && OPAQUE.test(token))].flat();
  });
}

/** The values of the variables that some argument names, in a form that Haibun's steps look up. */
export function valuesNamedBy(args: object, variables: object = {}): string[] {
  const texts = Object.values(args).map(String);
  const isNamed = (name: string) =>
    texts.some((text) => text.trim() === name || text.includes(`{${name}}`) || text.includes(`$${name}$`));
  return Object.entries(variables).flatMap(([name, value]) => (isNamed(name) ? [value].flat().map(String) : []));
}

/** A copy that JSON can hold, with no secret and no stack trace. A step may return anything, even a browser's page. */
export function report(result: unknown, secrets: string[]): unknown {
  const masked = secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .flatMap((secret) => [JSON.stringify(secret).slice(1, -1), secret])
    .sort((a, b) => b.length - a.length);
  const mask = (text: string) => masked.reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text);
  const ancestors = new Set<unknown>();
  let values = 0;

  function copy(given: unknown): unknown {
    if (ArrayBuffer.isView(given)) return `[${given.byteLength} bytes]`;
    const value = given instanceof Error ? given.message : hasJson(given) ? given.toJSON() : given;
    values++;
    if (typeof value === 'string') return mask(value.replace(STACK_FRAMES, ''));
    if (typeof value === 'bigint') return String(value);
    if (typeof value !== 'object' || value === null) return value;
    if (ancestors.has(value)) return '[circular]';
    if (ancestors.size >= MAX_DEPTH || (values > MAX_VALUES && ancestors.size > 1)) return '[too large]';
    ancestors.add(value);
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    const copied =
      Array.isArray(value) || value instanceof Set
        ? [...value].map(copy)
        : Object.fromEntries(entries.map(([key, member]) => [mask(String(key)), copy(member)]));
    ancestors.delete(value);
    return copied;
  }

  return copy(result);
}

function hasJson(value: unknown): value is { toJSON(): unknown } {
  return typeof (value as { toJSON?: unknown } | undefined)?.toJSON === 'function';
}
