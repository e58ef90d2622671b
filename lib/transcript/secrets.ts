// What gives a secret away: its name, its shape, or a label before it in running text.

/** A name, in upper snake case, whose value is a secret. */
const SECRET_NAME =
  /(PASS(WORDS?|WD|PHRASE|CODE)|(^|_)(PASS|PWD|AUTH)|SECRETS?|TOKEN|CREDENTIALS?|AUTHORIZATION|COOKIES?|JWT|MCP_SESSION_ID|(API|ACCESS|ACCOUNT|ADMIN|AUTH|LICENSE|MASTER|PRIVATE|SECRET|SIGNING|ENCRYPTION|SUBSCRIPTION|^X_\w+)_?KEYS?)(_(CONFIRM(ATION)?|HASH|VALUE|STRING|BASE))?$/;
const HARMLESS_NAME =
  /(PROGRESS|PAGE|PAGINATION|NEXT|CONTINUATION|SYNC)_?TOKEN$|(PUBLIC|PRIMARY|FOREIGN|PARTITION|SORT|PROJECT|CACHE|IDEMPOTENCY)_KEY$/;
/** Names that are secrets only in a URL's query, and only as an environment spells them. */
const SECRET_PARAMETER = /^(KEY|CODE|SESSION_ID|SIG|(.*_)?SIGNATURE)$/;
const SECRET_VARIABLE = /^[A-Z\d_]+_KEY$/;

/** Credentials that their shape gives away. The group, if any, is the text before the secret. */
const SHAPES: [name: string, pattern: RegExp][] = [
  ['PRIVATE_KEY', /()-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)/g],
  ['PASSWORD', /(:\/\/[^\s/:@]{0,256}:)(?!\d+[?#])[^\s/"]{1,256}(?=@)/g],
  ['PASSWORD', /(\bcurl [^\n]{0,512}?(?:-u ?|--user[ =])['"]?[^\s:'"]{0,256}:)[^\s'"\\]{1,256}/g],
  ['TOKEN', /(\bBearer )(?![a-z]+\.?(?:\s|$))[\w.~+/-]{12,}=*/gi],
  ['TOKEN', /(authorization: (?:Basic|Token|ApiKey|Bot) )[\w.~+/-]+=*/gi],
  ['COOKIE', /(\bCookie: )[\w.-]+=[^\s"'\\;]*(?:; [\w.-]+=[^\s"'\\;]*)*/gi],
  ['TOKEN', /()(?<![\w-])(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{35})/g],
  ['TOKEN', /()(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[opsur]_|github_pat_|glpat-|xox[abps]-)[\w-]{20,}/g],
];
/** `name=`, `name = `, `name: `, `"name": `, `--name ` or `<name>`, and the quote that opens its value, from within the name. */
const LABEL =
  /[\w-]*(?<=([?&#]?)(?<![\w-])([\w-]{3,64}))(=|(?:\\?["'])?[ \t]{0,32}(?:(?:=>|:=|[:=])[ \t]{1,32}|[:=](?=\\?["']))|(?<=--[\w-]+) (?!-)|>(?<=<[\w-]+>))(\\?["'])?/y;
const BARE_VALUE = /(?:(?:Bearer|Basic) )?[^\s&"'\\<>]+/y;
const QUOTED_VALUE = { '"': /(?:[^"\\\n]|\\[^"]|\\"(?![,}\s]|$))+/y, "'": /[^'\n]+/y };
/** What follows such a label in source code and manuals: a type, a constant or a variable. */
const STAND_IN =
  /^(?:(?:str|string|null|none|undefined|true|false|optional|required|\$\{\w+)\W*$|process\.env\b|os\.(?:environ|getenv)\b)/i;
/** A plain word, a call or a property, which only a password is likely to resemble. */
const WORD_OR_CODE = /^(?:[A-Z]?[a-z]{0,15}\W?$|[A-Za-z_.]+\(|[a-z]+\.[A-Za-z_.]+[,;)]?$)/;

/**
 * Text that matches none of these three holds no secret by name or by shape. As one pattern they are far slower.
 * A name is matched from a rare letter on, which halves the time: key, to|ken, coo|kie, p|wd, j|wt, se|cret and so on.
 */
const NAME_HINT =
  /(?:k(?:ey|(?<=(?<!progress)tok)en|(?<=cook)ie)|w(?:(?<=pw)d|(?<=jw)t)|pass(?:word|wd|phrase|code)?|c(?:(?<=sec)ret|redential|(?<=[?&#]c)ode)|u(?<=au)th(?:orization)?|g(?:(?<=sig)nature|(?<=[?&#]sig))|ssion(?<=session).?id)s?(?:[\W_]?(?:\d{1,9}|confirm(?:ation)?|hash|value|string|base))?(?:[ \t]{0,32}(?:["'\\=:>]|$)|(?<=--[\w-]{1,64}) )/i;
const NAME_HINTS = new RegExp(NAME_HINT, 'gi');
const SHAPE_HINT = /earer |EARER |eyJ|A[KS]IA|AIza|E KEY|curl /;
const PUNCTUATION_HINT =
  /[-_@\\](?:(?<=sk-|k_live_|k_test_|gh[opsur]_|_pat_|glpat-|xox.-|:\/\/[^\s/@"]{1,512}@)|(?<=\\)(?:u00[2-7]|\/))/;

/** A hint of a name or of punctuation is within reach of one of these, or of the end. Prose and Base64 have few. */
const SIGN = /["'\\=:>_@-]/g;
const REACH = 600;

/** Gives the text to put in place of a secret. `name` is for its placeholder. */
type Hide = (secret: string, name: string) => string;

/** A quick test that may err towards yes. The text may be JSON. */
export function mayHoldSecret(text: string): boolean {
  let start = 0;
  for (let at = REACH, next = 0; at < text.length; at = next + REACH) {
    SIGN.lastIndex = at;
    next = SIGN.test(text) ? SIGN.lastIndex : text.length;
    if (next - at < 2 * REACH) continue;
    if (hasHintAtSign(text.slice(start, at + REACH))) return true;
    start = next - REACH;
  }
  return hasHintAtSign(text.slice(start)) || SHAPE_HINT.test(text);
}

function hasHintAtSign(text: string): boolean {
  return NAME_HINT.test(text) || PUNCTUATION_HINT.test(text);
}

/** The name for the placeholder, where `key` names a secret. */
export function secretName(key: string, inQuery = false): string | undefined {
  if (!inQuery && !NAME_HINT.test(key)) return undefined;
  const name = key
    .slice(-64)
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[^a-z\d]+/gi, '_')
    .replace(/^_|_?\d+$/g, '')
    .toUpperCase();
  const isSecret = SECRET_NAME.test(name) || SECRET_VARIABLE.test(key) || (inQuery && SECRET_PARAMETER.test(name));
  return isSecret && !HARMLESS_NAME.test(name) ? name : undefined;
}

/** A count or a price, as in `pass: 12` and `costPerToken: 0.002`, or the working directory. */
export function isHarmless(value: string, name: string): boolean {
  if (/^-?(\d{1,3}|\d+\.\d+(e-?\d+)?|\de-\d+)[,;)]?$/.test(value)) return !/PASS[A-Z]|PWD|SECRET|KEY|CODE/.test(name);
  return name === 'PWD' && /^(\/|[A-Z]:\\)/.test(value);
}

/** Running text with `hide` applied to each secret that a shape or a label gives away. */
export function hideInText(text: string, hide: Hide): string {
  let result = text;
  for (const [name, pattern] of SHAPES) {
    result = result.replace(pattern, (all, lead) => lead + hide(all.slice(lead.length), name));
  }
  return hideLabelled(result, hide);
}

function hideLabelled(text: string, hide: Hide): string {
  let result = '';
  let copied = 0;
  for (const { index } of text.matchAll(NAME_HINTS)) {
    LABEL.lastIndex = index + 1;
    const [, inQuery, key = '', sign = '', quote] = (index >= copied && LABEL.exec(text)) || [];
    const name = secretName(key, inQuery !== '' && sign === '=');
    if (!name) continue;
    const start = LABEL.lastIndex;
    const pattern = quote ? QUOTED_VALUE[quote.at(-1) as '"'] : BARE_VALUE;
    pattern.lastIndex = start;
    const secret = pattern.exec(text)?.[0];
    if (!secret || (!quote && isProse(key, sign, secret))) continue;
    result += text.slice(copied, start) + hide(secret, name);
    copied = start + secret.length;
  }
  return result + text.slice(copied);
}

/** Such as "Invalid token: expired", "--- PASS: TestLogin", `password: string` and `api_key=self.api_key`. */
function isProse(key: string, sign: string, value: string): boolean {
  if (STAND_IN.test(value) || value.replace(/^(self|this)\.|[,;)]{1,4}$/g, '') === key) return true;
  if (sign === '=') return false;
  return key + sign === 'PASS: ' || (!/pass|pwd/i.test(key) && WORD_OR_CODE.test(value));
}
