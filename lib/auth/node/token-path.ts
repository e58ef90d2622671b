import { homedir } from 'node:os';
import { join } from 'node:path';

/** Tokens are state, and stay out of the configuration folder, which people sync and publish. */
export function defaultTokenPath(): string {
  const { PLAINWIRE_TOKEN_FILE, XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  const state = XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), '.local', 'state');
  return PLAINWIRE_TOKEN_FILE || join(state, 'plainwire', 'tokens.json');
}
