import { AuthError, quoted } from '../error.ts';
import {
  canonical,
  findIssuerDocument,
  firstDocument,
  issuerMetadata,
  RESOURCE_METADATA,
  wellKnown,
} from '../metadata.ts';
import { type Fields, type Network, stringsIn } from '../network.ts';

/** Who issues tokens for a server, and under which name to ask for them. */
export interface Discovery {
  resource: string;
  /** The scopes that the server lists as its basic ones. */
  scopes: string[];
  issuer: string;
  /** The issuer's metadata (RFC 8414). */
  metadata: Fields;
  /** Nothing was published, so the server may have no OAuth at all. */
  isGuess?: boolean;
}

export interface Hints {
  /** The `resource_metadata` of the server's challenge. */
  metadataUrl: string | undefined;
  /** The issuer to choose if the server lists several. */
  issuer: string | undefined;
}

export async function discover(network: Network, server: URL, hints: Hints): Promise<Discovery> {
  const places = [wellKnown(server, RESOURCE_METADATA), wellKnown(new URL(server.origin), RESOURCE_METADATA)];
  if (hints.metadataUrl) places.unshift(network.address(hints.metadataUrl, 'resource metadata address'));
  const document = await firstDocument(network, places);
  if (!document) return discoverAtOrigin(network, server);

  const { resource } = document;
  // Otherwise a server could have us fetch, and hand to it, a token that is good at another server.
  if (typeof resource !== 'string' || !covers(resource, server)) {
    throw new AuthError(
      `${canonical(server)} says that its address is ${quoted(resource)}. Connect to that address if you trust it.`,
    );
  }
  const issuers = stringsIn(document.authorization_servers);
  const issuer = issuers.find((listed) => listed === hints.issuer) ?? issuers[0];
  if (!issuer) throw new AuthError(`The metadata of ${canonical(server)} names no authorization server.`);
  const metadata = await issuerMetadata(network, issuer);
  return { resource, scopes: stringsIn(document.scopes_supported), issuer, metadata };
}

function covers(resource: string, server: URL): boolean {
  return URL.canParse(resource) && `${canonical(server)}/`.startsWith(`${canonical(new URL(resource))}/`);
}

/** On 2025-03-26 a server is its own authorization server, with fixed endpoints unless it publishes others. */
async function discoverAtOrigin(network: Network, server: URL): Promise<Discovery> {
  const { origin } = server;
  const published = await findIssuerDocument(network, new URL(origin));
  const metadata = published ?? {
    issuer: origin,
    authorization_endpoint: `${origin}/authorize`,
    token_endpoint: `${origin}/token`,
    registration_endpoint: `${origin}/register`,
    code_challenge_methods_supported: ['S256'],
  };
  const issuer = [origin, `${origin}/`].find((spelling) => spelling === metadata.issuer);
  if (!issuer)
    throw new AuthError(`The OAuth metadata of ${origin} is for another issuer, ${quoted(metadata.issuer)}.`);
  return { resource: canonical(server), scopes: [], issuer, metadata, isGuess: !published };
}
