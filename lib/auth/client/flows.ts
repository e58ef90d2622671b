import { AuthError, oauthReason, quoted } from '../error.ts';
import { randomText, toBase64Url, utf8 } from '../jws.ts';
import { type Network, stringsIn } from '../network.ts';
import type { Discovery } from './discovery.ts';
import type { Client, Grant, Terms } from './grant.ts';
import { givenIdentity, type Identity } from './registration.ts';
import { requestClientTokens, requestTokens } from './token-endpoint.ts';

/**
 * Takes a person through the issuer's pages. It calls `start` with the redirect URI at which it will wait, sends the
 * person to the address that `start` gives, and resolves to the whole address at which they come back.
 */
export type Login = (start: (redirectUri: string) => Promise<URL>) => Promise<URL | string>;

export interface Plan extends Discovery {
  network: Network;
}

function termsOf(
  { network, issuer, resource, scopes, metadata }: Plan,
  flow: Terms['flow'],
  identity: Identity,
): Terms {
  const { token_endpoint: token, revocation_endpoint: revocation } = metadata;
  const tokenEndpoint = network.address(token, 'token endpoint').href;
  const revocationEndpoint = revocation ? network.address(revocation, 'revocation endpoint').href : undefined;
  return { issuer, resource, scopes, flow, ...identity, tokenEndpoint, revocationEndpoint };
}

export async function clientCredentialsFlow(plan: Plan, client: Client): Promise<Grant> {
  const terms = termsOf(plan, 'client_credentials', givenIdentity(client, plan));
  return { ...terms, ...(await requestClientTokens(plan.network, terms)) };
}

export async function authorizationCodeFlow(
  plan: Plan,
  login: Login,
  identify: (redirectUri: string) => Promise<Identity>,
): Promise<Grant> {
  const { network, metadata } = plan;
  if (!stringsIn(metadata.code_challenge_methods_supported).includes('S256')) {
    throw new AuthError(`${quoted(plan.issuer)} does not advertise PKCE with S256, without which a login is unsafe.`);
  }
  const page = network.address(metadata.authorization_endpoint, 'authorization endpoint');
  const [state, verifier] = [randomText(), randomText()];
  let terms: (Terms & { redirectUri: string }) | undefined;

  const callback = await login(async (redirectUri) => {
    terms = { ...termsOf(plan, 'authorization_code', await identify(redirectUri)), redirectUri };
    const query = {
      response_type: 'code',
      client_id: terms.client.id,
      redirect_uri: redirectUri,
      state,
      code_challenge: toBase64Url(await crypto.subtle.digest('SHA-256', utf8(verifier))),
      code_challenge_method: 'S256',
      resource: plan.resource,
      ...scopeParameters(plan),
    };
    for (const [name, value] of Object.entries(query)) page.searchParams.set(name, value);
    return page;
  });
  if (!terms) throw new AuthError('The login function must call the function that it is given.');

  const code = codeFrom(new URL(callback, terms.redirectUri).searchParams, state, plan);
  const form = { grant_type: 'authorization_code', code, code_verifier: verifier, redirect_uri: terms.redirectUri };
  return { ...terms, ...(await requestTokens(network, terms, form)) };
}

function scopeParameters({ scopes, metadata }: Plan): Record<string, string> {
  // Asking for `offline_access` alone would forfeit the issuer's default scopes.
  if (scopes.length === 0) return {};
  if (!stringsIn(metadata.scopes_supported).includes('offline_access')) return { scope: scopes.join(' ') };
  // OpenID providers ignore `offline_access` without this prompt (OpenID Connect Core, 11).
  return { scope: [...new Set(scopes).add('offline_access')].join(' '), prompt: 'consent' };
}

/** Nothing in the response is believed or shown until it is known to be the issuer's answer to us (RFC 9207, 2.4). */
function codeFrom(response: URLSearchParams, state: string, { issuer, metadata }: Plan): string {
  if (response.get('state') !== state) throw new AuthError('The answer belongs to another login. Log in again.');
  const from = response.get('iss');
  if (from === null ? metadata.authorization_response_iss_parameter_supported === true : from !== issuer) {
    throw new AuthError(`The answer to the login does not name the issuer ${quoted(issuer)}, so it was not used.`);
  }
  const [code, error] = [response.get('code'), response.get('error')];
  if (code && !error) return code;
  throw new AuthError(
    `The login was refused: ${oauthReason(error, response.get('error_description'))}.`,
    error ?? undefined,
  );
}
