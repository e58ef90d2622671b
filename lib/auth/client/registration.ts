import { isLoopback } from '../../transport/loopback.ts';
import { AuthError, oauthReason, quoted } from '../error.ts';
import { type Network, stringsIn } from '../network.ts';
import type { Discovery } from './discovery.ts';
import type { Client, Terms } from './grant.ts';
import { chooseProof, SECRET_PROOFS } from './token-endpoint.ts';

export interface ClientOptions {
  /** A client that is already registered with the issuer. */
  client?: Client;
  /** The https address of your client ID metadata document, for issuers that accept one. */
  clientMetadataUrl?: string;
  /** The name that the consent page shows for a dynamically registered client. */
  clientName?: string;
}

export type Identity = Pick<Terms, 'client' | 'proof' | 'registration'>;

export function givenIdentity(client: Client, { metadata }: Discovery): Identity {
  return { client, proof: chooseProof(client, metadata), registration: 'given' };
}

/** The client that the options give for this issuer, in the specification's order of preference. */
export function configuredClient({ client, clientMetadataUrl: id }: ClientOptions, { metadata }: Discovery) {
  return client ?? (id && metadata.client_id_metadata_document_supported === true ? { id } : undefined);
}

/** Registers a new client (RFC 7591), without a secret if the issuer allows. */
export async function register(
  network: Network,
  { issuer, metadata, isGuess }: Discovery,
  redirectUri: string,
  name = 'plainwire',
): Promise<Identity> {
  const advice = 'Register a client with it yourself and give that client ID (--client-id).';
  if (metadata.registration_endpoint === undefined) {
    throw new AuthError(`${quoted(issuer)} does not register clients on request. ${advice}`);
  }
  const redirect = new URL(redirectUri);
  const proofs = stringsIn(metadata.token_endpoint_auth_methods_supported);
  const grants = stringsIn(metadata.grant_types_supported ?? ['refresh_token']);
  const request = {
    client_name: name,
    application_type: redirect.protocol === 'https:' && !isLoopback(redirect.hostname) ? 'web' : 'native',
    redirect_uris: [redirectUri],
    response_types: ['code'],
    grant_types: ['authorization_code', ...grants.filter((grant) => grant === 'refresh_token')],
    token_endpoint_auth_method: ['none', ...SECRET_PROOFS].find((proof) => proofs.includes(proof)) ?? 'none',
  };
  const endpoint = network.address(metadata.registration_endpoint, 'registration endpoint');
  const answer = await network.post(endpoint, JSON.stringify(request), { 'content-type': 'application/json' });
  const { client_id: id, client_secret: secret, token_endpoint_auth_method: proof, ...rest } = answer.fields ?? {};
  if (!answer.ok || typeof id !== 'string') {
    if (isGuess)
      throw new AuthError(`${issuer} shows no sign of OAuth. It may need no login, or an API key in a header.`);
    const reason = oauthReason(rest.error, rest.error_description);
    throw new AuthError(
      `${quoted(issuer)} refused to register a client, with status ${answer.status}: ${reason}. ${advice}`,
    );
  }
  const client = typeof secret === 'string' ? { id, secret } : { id };
  return {
    client,
    proof: typeof proof === 'string' ? proof : chooseProof(client, metadata),
    registration: 'dynamic',
  };
}
