import { createServer } from 'plainwire';
import {
  add,
  echo,
  info,
  inSteps,
  languages,
  makeRecords,
  numbered,
  offer,
  pageText,
  review,
  searchSchema,
  serveFetch,
  total,
  transport,
} from './work.js';

const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const [string, number, integer] = [{ type: 'string' }, { type: 'number' }, { type: 'integer' }];
const record = object({
  id: integer,
  name: { type: 'string', minLength: 1 },
  status: { enum: ['draft', 'live'] },
  tags: { type: 'array', items: string },
  stock: object({ count: { type: 'integer', minimum: 0 }, price: number }),
});

const server = createServer(info);
const offers = {
  calls() {
    server.tool('add', { description: 'Add', inputSchema: object({ a: number, b: number }) }, add);
    server.tool('echo', { description: 'Echo', inputSchema: object({ text: string }) }, echo);
    const inputSchema = object({ records: { type: 'array', items: record } });
    server.tool('total', { description: 'Count stock', inputSchema }, total);
  },
  tools() {
    for (const name of numbered('search_')) {
      server.tool(name, { description: name, inputSchema: searchSchema() }, ({ query }) => query);
    }
  },
  features() {
    const inputSchema = object({ count: number });
    const outputSchema = object({ records: { type: 'array', items: record } });
    server.tool('records', { inputSchema, outputSchema }, (args) => ({
      structuredContent: { records: makeRecords(args) },
    }));
    server.tool('steps', { inputSchema }, (args, { progress }) => inSteps(args, progress));
    server.prompt('review', { arguments: [{ name: 'language', required: true, complete: languages }] }, review);
  },
  resources() {
    for (const uri of numbered('bench://page/'))
      server.resource(uri, { name: uri, mimeType: 'text/plain' }, () => pageText(uri));
  },
  templates() {
    for (const name of numbered('shelf')) {
      server.resource(`bench://${name}/{book}/pages/{page}`, { name, mimeType: 'text/plain' }, ({ page }) => page);
    }
  },
};
offers[offer]();

if (transport === 'stdio') {
  const { serveStdio } = await import('plainwire/stdio');
  serveStdio(server);
} else if (transport === 'fetch') {
  const { fetchHandler } = await import('plainwire/fetch');
  await serveFetch(fetchHandler(server));
} else {
  const { serveHttp } = await import('plainwire/http');
  const { url } = await serveHttp(server, { port: 0 });
  console.log(url);
}
