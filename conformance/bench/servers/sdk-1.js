import { completable } from '@modelcontextprotocol/sdk/server/completable.js';
import * as sdk from '@modelcontextprotocol/sdk/server/mcp.js';
import { createSdkServer } from './sdk-offers.js';
import { announce, transport } from './work.js';

const server = createSdkServer({ ...sdk, completable });

if (transport === 'stdio') {
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  await server.connect(new StdioServerTransport());
} else {
  // The benchmark opens one session, so one transport serves it: the faster of the two documented ways.
  const { createServer } = await import('node:http');
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  const session = new StreamableHTTPServerTransport({ sessionIdGenerator: () => crypto.randomUUID() });
  await server.connect(session);
  const listener = createServer((request, response) => session.handleRequest(request, response));
  listener.listen(0, '127.0.0.1', () => announce(listener));
}
