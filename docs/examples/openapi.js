import { createServer } from 'plainwire';
import { addOpenApi } from 'plainwire/openapi';
import { serveStdio } from 'plainwire/stdio';

const server = createServer({ name: 'library', version: '1.0.0' });
addOpenApi(server, {
  document: new URL('openapi.yaml', import.meta.url),
  baseUrl: process.env.LIBRARY_URL,
  credentials: { apiKey: process.env.LIBRARY_KEY },
  readOnly: true,
});
serveStdio(server);
