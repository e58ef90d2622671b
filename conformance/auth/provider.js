// A real authorization server on a free loopback port. It prints its issuer URL.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Provider } from 'oidc-provider';

const listener = createServer();
await once(listener.listen(0, '127.0.0.1'), 'listening');
const issuer = `http://127.0.0.1:${listener.address().port}`;

const signingKey = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
const machine = { grant_types: ['client_credentials'], response_types: [], redirect_uris: [] };

const provider = new Provider(issuer, {
  jwks: { keys: [signingKey] },
  cookies: { keys: [crypto.randomUUID()] },
  scopes: ['openid', 'offline_access', 'notes:read', 'notes:write'],
  clients: [
    { ...machine, client_id: 'nightly-job', client_secret: 'a secret: 100%' },
    { ...machine, client_id: 'brief-job', client_secret: 'brief' },
    {
      ...machine,
      client_id: 'signing-job',
      token_endpoint_auth_method: 'private_key_jwt',
      jwks: { keys: [JSON.parse(process.env.CLIENT_PUBLIC_KEY)] },
    },
  ],
  ttl: { ClientCredentials: (_context, _token, client) => (client.clientId === 'brief-job' ? 1 : 600) },
  features: {
    registration: { enabled: true },
    revocation: { enabled: true },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_context, audience) => ({
        audience,
        scope: 'notes:read notes:write',
        accessTokenFormat: 'jwt',
      }),
    },
  },
});

// Its login page would otherwise load a web font from the internet.
provider.use(async (context, next) => {
  await next();
  context.set('content-security-policy', "default-src 'self' 'unsafe-inline'");
});

listener.on('request', provider.callback());
console.log(issuer);
