import { AuthError, quoted } from '../error.ts';
import { canonical } from '../metadata.ts';
import type { Network, NetworkOptions } from '../network.ts';
import { splitScopes, union } from '../scopes.ts';
import { discover } from './discovery.ts';
import { authorizationCodeFlow, clientCredentialsFlow, type Login } from './flows.ts';
import type { Grant, TokenStore } from './grant.ts';
import { type ClientOptions, configuredClient, givenIdentity, register } from './registration.ts';
import { requestClientTokens, requestTokens } from './token-endpoint.ts';

export interface OAuthOptions extends ClientOptions, NetworkOptions {
  /** How a person logs in. Without it, a `client` with a secret or a key acts on its own behalf. */
  login?: Login;
  /** The only issuer to deal with. Required with a client secret, so that a server cannot have it sent elsewhere. */
  issuer?: string;
  /** Scopes to ask for, in place of those that the server lists. Those of its challenges are always added. */
  scopes?: string[];
  /** Where grants are kept. By default they last as long as the authorizer. */
  store?: TokenStore;
}

/** A person has to log in, and the authorizer has no `login` to take them through it. */
export class LoginRequired extends AuthError {
  override name = 'LoginRequired';
  /** The scopes that the server asked for, if the present token lacks some. */
  readonly scopes: string[];

  constructor(server: URL, scopes: string[]) {
    super(`${canonical(server)} needs a login. Give oauth() a login function, or a client with a secret or a key.`);
    this.scopes = scopes;
  }
}

/** Gets a new grant, by whichever flow the options allow. */
export async function obtainGrant(
  network: Network,
  server: URL,
  challenge: Map<string, string>,
  previous: Grant | undefined,
  options: OAuthOptions,
): Promise<Grant> {
  const { login, client } = options;
  const challenged = splitScopes(challenge.get('scope'));

  const makePlan = async () => {
    network.address(canonical(server), 'server address');
    const hints = { metadataUrl: challenge.get('resource_metadata'), issuer: options.issuer ?? previous?.issuer };
    const found = await discover(network, server, hints);
    checkIssuer(found.issuer, previous, options);
    const kept = previous?.issuer === found.issuer ? previous.scopes : [];
    const scopes = union(kept, challenged, options.scopes ?? (challenged.length > 0 ? [] : found.scopes));
    return { ...found, scopes, network };
  };

  if (login) {
    const plan = await makePlan();
    return authorizationCodeFlow(plan, login, async (redirectUri) => {
      const configured = configuredClient(options, plan);
      if (configured) return givenIdentity(configured, plan);
      if (
        previous?.registration === 'dynamic' &&
        previous.issuer === plan.issuer &&
        previous.redirectUri === redirectUri
      ) {
        return { client: previous.client, proof: previous.proof, registration: 'dynamic' };
      }
      return register(network, plan, redirectUri, options.clientName);
    });
  }
  if (client?.secret || client?.privateKey) return clientCredentialsFlow(await makePlan(), client);
  throw new LoginRequired(server, challenge.get('error') === 'insufficient_scope' ? challenged : []);
}

/** A client that was registered with one issuer is never shown to another. */
function checkIssuer(named: string, previous: Grant | undefined, { issuer, client }: OAuthOptions): void {
  const expected = issuer ?? (client && client.id === previous?.client.id ? previous.issuer : undefined);
  if (expected === named || (expected === undefined && !client?.secret)) return;
  const problem = expected ? `not ${quoted(expected)}` : 'and a client secret goes only to an issuer that you name';
  throw new AuthError(
    `The server's issuer is ${quoted(named)}, ${problem}. If you trust it, give it as the issuer (--issuer).`,
  );
}

export const storable = (grant: Grant): Grant => ({
  ...grant,
  client: { id: grant.client.id, secret: grant.client.secret },
});

export function canRenew(grant: Grant, { client }: OAuthOptions): boolean {
  if (grant.proof === 'private_key_jwt' && !client?.privateKey) return false;
  return grant.flow === 'client_credentials' || grant.refreshToken !== undefined;
}

/** The grant with a new access token, or with the old one if only a new login can help. */
export async function renewGrant(network: Network, grant: Grant, options: OAuthOptions): Promise<Grant> {
  if (!canRenew(grant, options)) return grant;
  const terms = { ...grant, client: options.client ?? grant.client };
  if (grant.flow === 'client_credentials') return { ...grant, ...(await requestClientTokens(network, terms)) };
  try {
    const form = { grant_type: 'refresh_token', refresh_token: String(grant.refreshToken) };
    return { ...grant, ...(await requestTokens(network, terms, form)) };
  } catch (error) {
    // An outage must not cost the login: only the issuer's own verdict ends it.
    const { code } = error as AuthError;
    if (code === undefined || code === 'temporarily_unavailable' || code === 'server_error') throw error;
    const hasLapsed = grant.registration === 'dynamic' && code !== 'invalid_grant';
    return { ...grant, refreshToken: undefined, registration: hasLapsed ? 'lapsed' : grant.registration };
  }
}
