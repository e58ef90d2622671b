import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createServer } from 'plainwire';
import { addOpenApi } from 'plainwire/openapi';
import { callerOf, toolsOver } from '../../spec/sources/openapi/support.ts';

export const inProject = (path) => join(import.meta.dirname, '../..', path);
export const inModules = (path) => inProject(`conformance/node_modules/${path}`);

export const overHttp = (url, headers) => new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });

/** The gateway's tools through an official client. */
export async function connected(t, transport, client = new Client({ name: 'test', version: '1' })) {
  await client.connect(transport);
  t.after(() => client.close());
  return { client, ...toolsOver((name, args) => client.callTool({ name, arguments: args })) };
}

/** The built library in this process. It can resolve no name, so no document leads it off this machine. */
export function inProcess(options) {
  const server = createServer({ name: 'test', version: '1' });
  addOpenApi(server, { resolver: () => Promise.reject(new Error('no such name')), ...options });
  return callerOf(server);
}
