import { fromBase64 } from '../../protocol/base64.ts';
import { AuthError } from '../error.ts';
import { ALGORITHM_NAMES, ALGORITHMS, randomText, toBase64Url, utf8 } from '../jws.ts';
import type { Client } from './grant.ts';

const LIFETIME_SECONDS = 60;

/** A JWT by which a client proves itself. Its audience is the issuer alone, so no other can be shown it with effect. */
export async function clientAssertion(client: Client, issuer: string): Promise<string> {
  const { alg, key } = await importPrivateKey(client);
  const now = Math.floor(Date.now() / 1000);
  const claims = {
    iss: client.id,
    sub: client.id,
    aud: issuer,
    jti: randomText(),
    iat: now,
    exp: now + LIFETIME_SECONDS,
  };
  const signed = [{ alg, kid: client.keyId }, claims].map((part) => toBase64Url(utf8(JSON.stringify(part)))).join('.');
  return `${signed}.${toBase64Url(await crypto.subtle.sign(ALGORITHMS[alg], key, utf8(signed)))}`;
}

async function importPrivateKey({ privateKey, algorithm }: Client) {
  const base64 = privateKey?.match(/-----BEGIN PRIVATE KEY-----([^-]+)/)?.[1] ?? '';
  for (const alg of algorithm ? [algorithm] : ALGORITHM_NAMES) {
    try {
      return { alg, key: await crypto.subtle.importKey('pkcs8', fromBase64(base64), ALGORITHMS[alg], false, ['sign']) };
    } catch {
      // Web Crypto has no way to ask what kind a key is, other than to try each.
    }
  }
  throw new AuthError(
    `The private key is not an unencrypted PKCS #8 key${algorithm ? ` for ${algorithm}` : ''}. ` +
      'Convert it with: openssl pkcs8 -topk8 -nocrypt -in KEY',
  );
}
