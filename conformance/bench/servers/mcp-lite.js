import { McpServer, StreamableHttpTransport } from 'mcp-lite';
import { z } from 'zod';
import { add, echo, info, offer, serveFetch, textResult, total } from './work.js';
import { schemas } from './zod-schemas.js';

const server = new McpServer({ ...info, schemaAdapter: (schema) => z.toJSONSchema(schema) });
const offers = {
  calls() {
    for (const [name, handler] of Object.entries({ add, echo, total })) {
      server.tool(name, {
        description: name,
        inputSchema: schemas[name],
        handler: (args) => textResult(handler(args)),
      });
    }
  },
};
offers[offer]();

await serveFetch(new StreamableHttpTransport().bind(server));
