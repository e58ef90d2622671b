// The least that could answer: parse, call the handler, stringify. It validates nothing.
import {
  add,
  announce,
  echo,
  info,
  numbered,
  searchSchema,
  serveFetch,
  size,
  textResult,
  total,
  transport,
} from './work.js';

const handlers = { add, echo, total };
const tools = size && numbered('search_').map((name) => ({ name, description: name, inputSchema: searchSchema() }));
for (const { name } of tools ?? []) handlers[name] = ({ query }) => query;
const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: info }),
  'tools/list': () => ({ tools }),
  'tools/call': (params) => textResult(handlers[params.name](params.arguments)),
};

function answer(text) {
  const { id, method, params } = JSON.parse(text);
  return id === undefined ? '' : `${JSON.stringify({ jsonrpc: '2.0', id, result: methods[method](params) })}\n`;
}

if (transport === 'stdio') {
  let partial = '';
  process.stdin.setEncoding('utf8').on('data', (chunk) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop();
    const replies = lines.map(answer).join('');
    if (replies) process.stdout.write(replies);
  });
} else if (transport === 'fetch') {
  await serveFetch(async (request) => {
    const reply = answer(await request.text());
    return new Response(reply, { status: reply ? 200 : 202, headers: { 'content-type': 'application/json' } });
  });
} else {
  const { createServer } = await import('node:http');
  const listener = createServer((request, response) => {
    let body = '';
    request.setEncoding('utf8').on('data', (chunk) => {
      body += chunk;
    });
    request.on('end', () => {
      const reply = answer(body);
      const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(reply) };
      response.writeHead(reply ? 200 : 202, headers).end(reply);
    });
  }).listen(0, '127.0.0.1', () => announce(listener));
}
