import { setTimeout as sleep } from 'node:timers/promises';
import { createServer } from 'plainwire';
import { tasks } from 'plainwire/tasks';

const server = createServer({ name: 'reports', version: '1.0.0', tasks: tasks() });

server.tool(
  'report',
  {
    description: 'Write a report, a page at a time',
    inputSchema: { type: 'object', properties: { pages: { type: 'integer', minimum: 1 } }, required: ['pages'] },
    taskSupport: 'optional',
  },
  async ({ pages }, { progress, signal }) => {
    for (let page = 1; page <= pages; page++) {
      await sleep(100, undefined, { signal });
      progress(page, pages, 'pages written');
    }
    return `Wrote ${pages} pages`;
  },
);

export default server;
