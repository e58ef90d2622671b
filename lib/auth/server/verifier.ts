import { messageOf } from '../../jsonrpc/errors.ts';
import { AuthError, quoted } from '../error.ts';
import { ALGORITHM_NAMES, type Algorithm } from '../jws.ts';
import { canonical } from '../metadata.ts';
import { Network, type NetworkOptions, secureAddress } from '../network.ts';
import { type Verdict, type Verified, verifyJwt } from './jwt.ts';
import { KeySet } from './keys.ts';

export interface VerifierOptions extends NetworkOptions {
  /** The authorization server, spelled exactly as in its tokens' `iss`. */
  issuer: string;
  /** What a token's `aud` must hold, for an issuer that does not put the server's address there. */
  audience?: string | string[];
  /** The allowed signature algorithms. By default all of RS, PS and ES, and EdDSA. */
  algorithms?: Algorithm[];
  /** Where the issuer's keys are, if not where its metadata says. */
  jwksUrl?: string;
  /**
   * Takes the place of JWT verification, and so must check the audience itself. It gives nothing for a bad token, which
   * is a 401, and throws only if it cannot tell, which is a 503.
   */
  verify?(token: string): Verified | undefined | Promise<Verified | undefined>;
  /** Told when tokens cannot be checked. By default it writes a line to the console. */
  onError?(error: unknown): void;
}

const logError = (error: unknown) => console.error(`Cannot verify tokens: ${messageOf(error)}`);

export function createVerifier(server: URL, options: VerifierOptions): (token: string) => Promise<Verdict> {
  const { issuer, verify, jwksUrl, algorithms = ALGORITHM_NAMES, onError = logError } = options;
  const network = new Network(secureAddress(issuer, 'issuer', options), options);
  if (verify) return (token) => askUser(verify, token, onError);

  const unknown = algorithms.find((name) => !ALGORITHM_NAMES.includes(name));
  if (unknown) throw new AuthError(`${quoted(unknown)} is not one of the algorithms ${ALGORITHM_NAMES.join(', ')}.`);
  const keysAt = jwksUrl === undefined ? undefined : secureAddress(jwksUrl, 'address of the keys', options);
  const rules = {
    issuer,
    algorithms,
    audiences: [options.audience ?? [canonical(server), `${canonical(server)}/`]].flat(),
    keys: new KeySet(network, issuer, keysAt, onError),
  };
  return (token) => verifyJwt(token, rules);
}

async function askUser(
  verify: NonNullable<VerifierOptions['verify']>,
  token: string,
  onError: (error: unknown) => void,
): Promise<Verdict> {
  try {
    const verified = await verify(token);
    if (!verified) return { invalid: 'The token is not valid' };
    if (typeof verified.id === 'string' && verified.id !== '') return verified;
    throw new Error("verify() must give the caller's id, as in { id: 'ann', scopes: [] }");
  } catch (error) {
    onError(new AuthError(messageOf(error).replaceAll(token, '[redacted]')));
    return 'unavailable';
  }
}
