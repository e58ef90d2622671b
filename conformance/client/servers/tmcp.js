import { ValibotJsonSchemaAdapter } from '@tmcp/adapter-valibot';
import { HttpTransport } from '@tmcp/transport-http';
import { StdioTransport } from '@tmcp/transport-stdio';
import { McpServer } from 'tmcp';
import * as v from 'valibot';
import { info, pageResult, promptResult, review, serveFetch, textResult, transport } from '../../bench/servers/work.js';

const server = new McpServer(info, {
  adapter: new ValibotJsonSchemaAdapter(),
  capabilities: { tools: {}, resources: {}, prompts: {} },
});

const schema = v.object({ sku: v.string(), rush: v.boolean() });
server.tool({ name: 'order', description: 'Order a thing', schema, replayable: true }, async (args) => {
  const { content } = await server.elicitation('How many?', v.object({ count: v.number() }));
  return textResult(JSON.stringify({ ...args, ...content }));
});
server.resource({ name: 'hours', uri: 'shop://hours' }, (uri) => pageResult(uri, '9 to 5'));
server.prompt({ name: 'review', schema: v.object({ language: v.string() }) }, (args) => promptResult(review(args)));

if (transport === 'stdio') new StdioTransport(server).listen();
else {
  const http = new HttpTransport(server, { path: '/mcp' });
  await serveFetch((request) => http.respond(request));
}
