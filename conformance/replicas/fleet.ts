// nginx in front of three `plainwire serve` replicas that share one Redis, with an issuer of tokens and an API.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { listeningIssuer } from '../../spec/auth/support/issuer.ts';
import { freePort, Program, startNginx, startRedis } from './programs.ts';

export const PLAINWIRE = join(import.meta.dirname, '../../dist/plainwire.js');
export const SECRET = 'a secret for these tests, of enough length';

/** An API that describes itself, and says which bearer token it was sent. */
async function startApi() {
  const whoami = { get: { operationId: 'whoami', responses: { 200: { description: 'The token' } } } };
  const document = { openapi: '3.1.0', info: { title: 'API', version: '1' }, paths: { '/whoami': whoami } };
  const api = createServer(({ url, headers }, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify(url === '/whoami' ? { holder: headers.authorization?.slice(-3) ?? null } : document));
  });
  await once(api.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${api.address().port}`, close: () => api.close().closeAllConnections() };
}

export async function startFleet() {
  const [redis, issuer, api] = await Promise.all([startRedis(), listeningIssuer(), startApi()]);
  const [port, ...ports] = [await freePort(), await freePort(), await freePort(), await freePort()];
  const url = `http://127.0.0.1:${port}/mcp`;
  const replicas = ports.map((own, index) => {
    const args = [
      [PLAINWIRE, 'serve', 'app.js', '--http', '--port', `${own}`, '--store', redis.url, '--grace', '60'],
      ['--issuer', issuer.url, '--public-url', url],
      ['--openapi', `${api.url}/openapi.json`, '--base-url', api.url],
    ];
    const env = { REPLICA: `${index}`, PLAINWIRE_SECRET: SECRET };
    return new Program(process.execPath, args.flat(), /Serving MCP/, { cwd: import.meta.dirname, env });
  });
  const [nginx] = await Promise.all([startNginx(port, ports), ...replicas.map((replica) => replica.start())]);
  return {
    url,
    redis,
    nginx,
    replicas,
    tokenOf: (sub) => issuer.token({ sub, aud: url }),
    /** Whether every replica can look a session up, which takes both of its connections to Redis. */
    async reachesStore() {
      const headers = { authorization: `Bearer ${this.tokenOf('probe')}`, 'mcp-session-id': 'unknown' };
      const answers = await Promise.all(
        ports.map((own) => fetch(`http://127.0.0.1:${own}/mcp`, { method: 'DELETE', headers })),
      );
      return answers.every(({ status }) => status === 404);
    },
    /** The replicas that have printed this line, once for each time. */
    printed: (line) => replicas.flatMap(({ lines }, index) => Array(lines.get(line) ?? 0).fill(index)),
    async stop() {
      await Promise.all([nginx, ...replicas, redis].map((program) => program.stop()));
      issuer.close();
      api.close();
    },
  };
}
