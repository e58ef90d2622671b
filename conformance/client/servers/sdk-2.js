import { acceptedContent, createMcpHandler, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import { info, pageResult, promptResult, review, serveFetch, textResult, transport } from '../../bench/servers/work.js';

const form = z.object({ count: z.number().int() });

function factory() {
  const server = new McpServer(info);
  server.registerTool(
    'order',
    { inputSchema: z.object({ sku: z.string(), rush: z.boolean() }) },
    (args, { mcpReq }) => {
      const answer = acceptedContent(mcpReq.inputResponses, 'count', form);
      if (answer) return textResult(JSON.stringify({ ...args, ...answer }));
      const count = inputRequired.elicit({ message: 'How many?', requestedSchema: form });
      return inputRequired({ inputRequests: { count } });
    },
  );
  server.registerTool('restock', {}, () => {
    server.registerTool('new', {}, () => textResult(''));
    return textResult('');
  });
  server.registerResource('hours', 'shop://hours', {}, ({ href }) => pageResult(href, '9 to 5'));
  server.registerPrompt('review', { argsSchema: { language: z.string() } }, (args) => promptResult(review(args)));
  return server;
}

if (transport === 'stdio') serveStdio(factory);
else {
  const handler = createMcpHandler(factory);
  await serveFetch((request) => handler.fetch(request));
}
