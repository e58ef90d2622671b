// What every contender serves, whatever its library. A server is started as: node SERVER TRANSPORT OFFER [SIZE]
export const [transport, offer, size] = process.argv.slice(2);

export const info = { name: 'bench', version: '1.0.0' };

export const add = ({ a, b }) => String(a + b);
export const echo = ({ text }) => text;
export const total = ({ records }) => String(records.reduce((sum, record) => sum + record.stock.count, 0));

export const textResult = (text) => ({ content: [{ type: 'text', text }] });

export const numbered = (prefix) => Array.from({ length: Number(size) }, (_, index) => `${prefix}${index}`);

export const announce = (listener) => console.log(`http://127.0.0.1:${listener.address().port}/mcp`);

/** Serves a function from Request to Response, as users of such handlers do on Node. */
export async function serveFetch(fetch) {
  const { serve } = await import('@hono/node-server');
  const listener = serve({ fetch, hostname: '127.0.0.1', port: 0 }, () => announce(listener));
}

export const searchSchema = () => ({
  type: 'object',
  properties: { query: { type: 'string', description: 'What to look for' }, limit: { type: 'number' } },
  required: ['query'],
});
