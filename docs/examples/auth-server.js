import { createServer } from 'plainwire';
import { resourceServer } from 'plainwire/auth';
import { serveHttp } from 'plainwire/http';

const server = createServer({ name: 'notes', version: '1.0.0' });
server.tool('whoami', { description: 'Name the caller' }, (_, { caller }) => caller.id);
server.tool('clear', { description: 'Delete every note', scopes: ['notes:write'] }, () => 'Deleted');

const auth = resourceServer({
  issuer: process.env.ISSUER, // https://auth.example.com
  url: process.env.PUBLIC_URL, // https://notes.example.com/mcp
  scopes: ['notes:read'],
  rateLimit: { requests: 600, seconds: 60 },
});
const { url } = await serveHttp(server, { port: Number(process.env.PORT ?? 3000), auth });
console.log(`Listening at ${url}`);
