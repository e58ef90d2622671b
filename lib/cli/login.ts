import { readFile } from 'node:fs/promises';
import type { Login } from '../auth/client/flows.ts';
import type { Client, Grant } from '../auth/client/grant.ts';
import { logIn } from '../auth/client/oauth.ts';
import { AuthError, quoted } from '../auth/error.ts';
import { canonical } from '../auth/metadata.ts';
import { browserLogin, printLoginPage } from '../auth/node/browser-login.ts';
import { tokenFile } from '../auth/node/token-file.ts';
import { splitScopes } from '../auth/scopes.ts';
import { messageOf } from '../jsonrpc/errors.ts';
import { CommandError, defineCommand, EXIT_NO_CONNECTION, EXIT_OK, type FlagValues } from './command.ts';
import { serverUrl } from './stored-auth.ts';

const flags = {
  url: { value: 'URL', help: "The server's MCP endpoint" },
  scope: { value: 'SCOPE', multiple: true, help: 'Ask for this scope, as well as those of the last login' },
  'no-browser': { help: 'Print the address of the login page and open nothing' },
  'redirect-uri': { value: 'URL', help: 'Wait for the browser at this loopback address (default: any free port)' },
  issuer: { value: 'URL', help: 'Deal with this authorization server only; required with a secret' },
  'client-id': { value: 'ID', help: 'Log in as this registered client; its secret goes in PLAINWIRE_CLIENT_SECRET' },
  'client-metadata': { value: 'URL', help: 'Use this client ID metadata document, if the issuer accepts one' },
  'client-credentials': { help: 'Log in as the client itself, with no person and no browser' },
  key: { value: 'FILE', help: "The client's private key (PKCS #8, PEM), in place of a secret" },
  'key-id': { value: 'ID', help: 'The name under which the issuer knows that key' },
  'allow-http': { help: 'Permit plain HTTP to other machines, for development' },
} as const;

type Given = FlagValues<typeof flags>;

export default defineCommand({
  usage: '--url URL',
  about: `Logs in to a server that is protected by OAuth, and saves the tokens for the other commands.

  plainwire login --url https://mcp.example.com/mcp`,
  flags,
  async run({ flags, operands }) {
    const url = serverUrl(flags.url, operands);
    const store = tokenFile();
    // The variable may be meant for another server, so it never goes with a client that is only remembered.
    const secret = (flags['client-id'] && process.env.PLAINWIRE_CLIENT_SECRET?.trim()) || undefined;
    const given = { secret, ...lastFlags(await store.get(canonical(url)), flags), ...flags };
    const client = await clientFrom(given);
    const grant = await logIn(url, {
      store,
      client,
      login: given['client-credentials'] ? undefined : loginFrom(given),
      issuer: given.issuer,
      scopes: given.scope?.flatMap(splitScopes),
      clientMetadataUrl: given['client-metadata'],
      allowHttp: given['allow-http'],
    }).catch((error) => {
      throw error instanceof AuthError ? new CommandError(error.message, EXIT_NO_CONNECTION) : error;
    });
    console.log(`Logged in to ${canonical(url)} through ${quoted(grant.issuer)}.`);
    return EXIT_OK;
  },
});

/** The client of the last login, so that `login --url URL` is enough to log in again at the same issuer. */
function lastFlags(grant: Grant | undefined, now: Given): (Given & { secret?: string }) | undefined {
  if (grant?.registration !== 'given' || now['client-id'] || now['client-metadata']) return undefined;
  if ((now.issuer ?? grant.issuer) !== grant.issuer) return undefined;
  if (grant.proof === 'private_key_jwt' && !now.key) {
    throw new CommandError('The last login used a private key, which is never saved. Give --key FILE again');
  }
  return {
    'client-id': grant.client.id,
    'client-credentials': grant.flow === 'client_credentials',
    'redirect-uri': grant.redirectUri,
    issuer: grant.issuer,
    secret: grant.client.secret,
  };
}

function loginFrom(given: Given): Login {
  try {
    return browserLogin({ redirectUri: given['redirect-uri'], show: given['no-browser'] ? printLoginPage : undefined });
  } catch (error) {
    throw new CommandError(messageOf(error));
  }
}

async function clientFrom(given: Given & { secret?: string }): Promise<Client | undefined> {
  const { 'client-id': id, key, secret } = given;
  if (given['client-credentials'] && !(id && (secret || key))) {
    throw new CommandError('--client-credentials needs --client-id, and either PLAINWIRE_CLIENT_SECRET or --key');
  }
  if (key && !id) throw new CommandError('--key needs --client-id');
  if (!id) return undefined;
  if (!key) return { id, secret };
  const privateKey = await readFile(key, 'utf8').catch((error) => {
    throw new CommandError(`Cannot read the key ${key} (${error.code})`);
  });
  return { id, privateKey, keyId: given['key-id'] };
}
