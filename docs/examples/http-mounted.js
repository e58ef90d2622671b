import { createServer } from 'node:http';
import { httpHandler } from 'plainwire/http';
import server from './notes.js';

const mcp = httpHandler(server);
const site = createServer((request, response) => {
  if (request.url === '/mcp') mcp(request, response);
  else response.end('The rest of the site');
});
site.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.error(`Serving at http://127.0.0.1:${site.address().port}/mcp`);
});
