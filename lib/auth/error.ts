import { printable } from '../text/printable.ts';

/** A failure to get or to check credentials. Its message never holds a token or a secret. */
export class AuthError extends Error {
  override name = 'AuthError';
  /** The OAuth error code, such as `invalid_grant`, where an authorization server gave one. */
  readonly code: string | undefined;

  constructor(message: string, code?: string) {
    super(message);
    this.code = code;
  }
}

/** Another party's words, made short and harmless enough for a terminal or a log. */
export function quoted(text: unknown): string {
  return printable(JSON.stringify(String(text).slice(0, 300)));
}

/** An OAuth error and its description, for the end of a message. */
export function oauthReason(error: unknown, description: unknown): string {
  const words = [error, description].filter((part) => typeof part === 'string' && part !== '');
  return words.length > 0 ? quoted(words.join(': ')) : 'no reason given';
}
