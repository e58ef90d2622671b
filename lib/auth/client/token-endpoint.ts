import { AuthError, oauthReason, quoted } from '../error.ts';
import { type Answer, type Fields, type Network, stringsIn } from '../network.ts';
import { clientAssertion } from './assertion.ts';
import type { Client, Grant, Terms, Tokens } from './grant.ts';

const RENEWAL_MARGIN_SECONDS = 30;
const SECRET_FIELDS = ['client_secret', 'client_assertion', 'code', 'code_verifier', 'refresh_token', 'token'];
export const SECRET_PROOFS = ['client_secret_basic', 'client_secret_post'];

/** How this client can prove itself to this issuer. */
export function chooseProof(client: Client, metadata: Fields): string {
  if (client.privateKey) return 'private_key_jwt';
  if (!client.secret) return 'none';
  const offered = stringsIn(metadata.token_endpoint_auth_methods_supported);
  return [...SECRET_PROOFS, 'none'].find((proof) => offered.includes(proof)) ?? 'client_secret_basic';
}

export async function requestTokens(network: Network, terms: Terms, form: Record<string, string>): Promise<Tokens> {
  const fields = await postAsClient(network, terms, terms.tokenEndpoint, { ...form, resource: terms.resource });
  const { access_token: accessToken, refresh_token: refreshToken, token_type: type = 'Bearer' } = fields ?? {};
  // A token that cannot be a header would be quoted in the error of whatever tried to send it.
  if (typeof accessToken !== 'string' || !/^[!-~]+$/.test(accessToken) || String(type).toLowerCase() !== 'bearer') {
    throw new AuthError(`${quoted(terms.issuer)} answered without a usable Bearer token.`);
  }
  const seconds = Number(fields?.expires_in);
  return {
    accessToken,
    renewAt: seconds > 0 ? Date.now() + 1000 * Math.max(seconds / 2, seconds - RENEWAL_MARGIN_SECONDS) : undefined,
    // An issuer that does not rotate refresh tokens leaves the old one good.
    refreshToken: typeof refreshToken === 'string' ? refreshToken : form.refresh_token,
  };
}

export function requestClientTokens(network: Network, terms: Terms): Promise<Tokens> {
  const scope = terms.scopes.join(' ');
  return requestTokens(network, terms, { grant_type: 'client_credentials', ...(scope && { scope }) });
}

/** Asks the issuer to end a grant (RFC 7009). Revoking a refresh token ends its access tokens too. */
export async function revoke(network: Network, grant: Grant, endpoint: string): Promise<void> {
  const token_type_hint = grant.refreshToken ? 'refresh_token' : 'access_token';
  await postAsClient(network, grant, endpoint, { token: grant.refreshToken ?? grant.accessToken, token_type_hint });
}

async function postAsClient(network: Network, terms: Terms, endpoint: string, fields: Record<string, string>) {
  const { client, proof } = terms;
  const form = new URLSearchParams(fields);
  const headers: Record<string, string> = {};
  if (proof === 'client_secret_basic') {
    // Both halves are form-encoded first (RFC 6749, 2.3.1).
    headers.authorization = `Basic ${btoa([client.id, client.secret ?? ''].map(encodeURIComponent).join(':'))}`;
  } else {
    form.set('client_id', client.id);
  }
  if (proof === 'client_secret_post') form.set('client_secret', client.secret ?? '');
  if (proof === 'private_key_jwt') {
    form.set('client_assertion_type', 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer');
    form.set('client_assertion', await clientAssertion(client, terms.issuer));
  }
  const answer = await network.post(new URL(endpoint), form, headers);
  if (answer.ok && answer.fields?.error === undefined) return answer.fields;
  throw refusal(terms.issuer, answer, [client.secret, ...SECRET_FIELDS.map((name) => form.get(name))]);
}

function refusal(issuer: string, { status, fields }: Answer, secrets: (string | null | undefined)[]): AuthError {
  // Some issuers repeat the credential that they refuse.
  let description = String(fields?.error_description ?? '');
  for (const secret of secrets) if (secret) description = description.replaceAll(secret, '[redacted]');
  const isPassing = status >= 500 || status === 429;
  const code = !isPassing && typeof fields?.error === 'string' ? fields.error : undefined;
  const reason = oauthReason(fields?.error, description);
  const advice = isPassing ? 'Try again later' : "Check the client's credentials and scopes, and log in again";
  return new AuthError(`${quoted(issuer)} refused the request with status ${status}: ${reason}. ${advice}.`, code);
}
