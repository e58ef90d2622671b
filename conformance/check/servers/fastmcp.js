// node fastmcp.js stdio|http
import { once } from 'node:events';
import { createServer } from 'node:net';
import { FastMCP } from 'fastmcp';
import { z } from 'zod';

const server = new FastMCP({ name: 'fastmcp', version: '1.0.0' });
server.addTool({
  name: 'add',
  description: 'Add two numbers',
  parameters: z.object({ a: z.number(), b: z.number() }),
  execute: async ({ a, b }) => String(a + b),
});
server.addResource({ uri: 'page://home', name: 'home', load: async () => ({ text: 'Home' }) });
server.addPrompt({ name: 'greet', load: async () => 'Say hello' });

if (process.argv[2] === 'stdio') await server.start({ transportType: 'stdio' });
else {
  // It cannot tell which port it was given, so one is found for it.
  const spare = createServer().listen(0, '127.0.0.1');
  await once(spare, 'listening');
  const { port } = spare.address();
  await once(spare.close(), 'close');
  await server.start({ transportType: 'httpStream', httpStream: { host: '127.0.0.1', port } });
  console.log(`http://127.0.0.1:${port}/mcp`);
}
