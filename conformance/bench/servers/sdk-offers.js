// Both majors of the official SDK register things in the same way.
import { add, echo, info, numbered, offer, textResult, total } from './work.js';
import { schemas } from './zod-schemas.js';

const offers = {
  calls(server) {
    for (const [name, handler] of Object.entries({ add, echo, total })) {
      server.registerTool(name, { description: name, inputSchema: schemas[name] }, (args) => textResult(handler(args)));
    }
  },
  tools(server) {
    for (const name of numbered('search_')) {
      server.registerTool(name, { description: name, inputSchema: schemas.search() }, ({ query }) => textResult(query));
    }
  },
};

export function createSdkServer(sdk) {
  const server = new sdk.McpServer(info);
  offers[offer](server, sdk);
  return server;
}
