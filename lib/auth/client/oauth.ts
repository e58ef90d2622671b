import type { Authorizer } from '../../client/authorizer.ts';
import { unknownOption } from '../../text/options.ts';
import { AuthError } from '../error.ts';
import { canonical } from '../metadata.ts';
import { Network, type NetworkOptions } from '../network.ts';
import { Account } from './account.ts';
import { bearerParameters } from './challenge.ts';
import type { Client, Grant, TokenStore } from './grant.ts';
import type { OAuthOptions } from './obtain.ts';
import { revoke } from './token-endpoint.ts';

const OPTIONS: (keyof OAuthOptions)[] = [
  'login',
  'store',
  'client',
  'issuer',
  'clientMetadataUrl',
  'clientName',
  'scopes',
  'allowHttp',
  'fetch',
];
const CLIENT_FIELDS: (keyof Client)[] = ['id', 'secret', 'privateKey', 'keyId', 'algorithm'];

function checkNames(options: OAuthOptions): void {
  const unknown =
    unknownOption('OAuth', options, OPTIONS) ?? unknownOption('Its client', options.client ?? {}, CLIENT_FIELDS);
  if (unknown) throw new AuthError(unknown);
}

/** OAuth for `connect({ url, auth })`: gets a token when a server asks for one, renews it, and widens its scopes. */
export function oauth(options: OAuthOptions): Authorizer {
  checkNames(options);
  const accounts = new Map<string, Account>();
  const accountAt = (url: URL) => {
    const key = canonical(url);
    const account = accounts.get(key) ?? new Account(url, options);
    accounts.set(key, account);
    return account;
  };
  return {
    header: (url) => accountAt(url).header(),
    recover: (denial) => accountAt(denial.url).recover(denial),
  };
}

/** Logs in to a server now, without waiting for it to deny a request, and stores the grant. */
export async function logIn(url: string | URL, options: OAuthOptions & { store: TokenStore }): Promise<Grant> {
  checkNames(options);
  const server = new URL(url);
  const previous = await options.store.get(canonical(server));
  const challenge = bearerParameters(await challengeAt(new Network(server, options), server));
  // An issuer that has forgotten a client says so only on its own page, so a deliberate login registers afresh.
  return new Account(server, options).logIn(challenge, previous && { ...previous, registration: 'lapsed' });
}

/** What a server says to a request with no token. Many first send `/mcp` on to `/mcp/`. */
async function challengeAt(network: Network, url: URL, mayFollow = true): Promise<string | undefined> {
  const { headers, body } = await network.send(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: '{"jsonrpc":"2.0","id":0,"method":"ping"}',
  });
  await body?.cancel();
  const location = headers.get('location');
  const next = mayFollow && location && URL.canParse(location, url.href) ? new URL(location, url) : undefined;
  if (next?.origin === url.origin) return challengeAt(network, next, false);
  return headers.get('www-authenticate') ?? undefined;
}

/** Forgets a server's grant, and asks its issuer to revoke it. The grant is forgotten even if the issuer does not. */
export async function logOut(
  url: string | URL,
  options: NetworkOptions & { store: TokenStore },
): Promise<'revoked' | 'forgotten' | 'absent'> {
  const server = new URL(url);
  let grant = await options.store.get(canonical(server));
  if (!grant) return 'absent';
  await options.store.update(canonical(server), async (latest) => {
    grant = latest ?? grant;
    return undefined;
  });
  if (!grant.revocationEndpoint) return 'forgotten';
  return revoke(new Network(server, options), grant, grant.revocationEndpoint).then(
    () => 'revoked',
    () => 'forgotten',
  );
}
