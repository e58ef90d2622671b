import * as sdk from '@modelcontextprotocol/server';
import { createSdkServer } from './sdk-offers.js';
import { announce, serveFetch, transport } from './work.js';

const factory = () => createSdkServer(sdk);

if (transport === 'stdio') {
  const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
  serveStdio(factory);
} else if (transport === 'http') {
  const { createServer } = await import('node:http');
  const { toNodeHandler } = await import('@modelcontextprotocol/node');
  const listener = createServer(toNodeHandler(sdk.createMcpHandler(factory)));
  listener.listen(0, '127.0.0.1', () => announce(listener));
} else {
  const handler = sdk.createMcpHandler(factory);
  await serveFetch((request) => handler.fetch(request));
}
