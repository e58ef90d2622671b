import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { connect } from '../../lib/transport/client/node.ts';
import { serveHttp } from '../../lib/transport/http/node.ts';
import { LEGACY, MODERN } from '../support/wire.ts';

export const said = (result) => result.content.map((block) => block.text).join('');
export const saying = (text) => ({ content: [{ type: 'text', text }] });

/** A client that is closed after the test, with what it warned of in `warnings`. */
export async function open(t, options, connectWith = connect) {
  const warnings = [];
  const client = await connectWith({ onWarning: (message) => warnings.push(message), ...options });
  t.after(() => client.close());
  return Object.assign(client, { warnings });
}

export async function listening(t, server, options) {
  const listener = await serveHttp(server, { port: 0, ...options });
  t.after(() => listener.close(0));
  return listener;
}

export const GREETINGS = {
  [MODERN]: { 'server/discover': () => ({ supportedVersions: [MODERN], capabilities: {} }) },
  [LEGACY]: { initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: {} }) },
};

export const SILENCE = Symbol();

/** The answer that `handlers` give to a request. One that throws gives an error, and a missing one -32601. */
async function answerWith(handlers, { id, method, params }, ...more) {
  try {
    if (!handlers[method]) throw { code: -32601, message: 'Method not found' };
    const result = await handlers[method](params, id, ...more);
    return result === SILENCE ? undefined : { jsonrpc: '2.0', id, result };
  } catch (error) {
    return { jsonrpc: '2.0', id, error };
  }
}

/** A server that is free to break the rules, as a transport. `sent` is all that it got. */
export function scripted(handlers) {
  const script = {
    sent: [],
    methods: () => script.sent.map(({ method }) => method),
    say: (message) => script.listener.message(JSON.stringify({ jsonrpc: '2.0', ...message })),
    transport: {
      open(listener) {
        script.listener = listener;
        const send = ({ text }) => {
          const message = JSON.parse(text);
          script.sent.push(message);
          if (message.id === undefined || !message.method) return;
          answerWith(handlers, message).then((answer) => answer && script.say(answer));
        };
        return { send, close() {} };
      },
    },
  };
  return script;
}

/** A client of a scripted server that speaks `version`. */
export async function scriptedClient(t, version, handlers, options) {
  const script = scripted({ ...GREETINGS[version], ...handlers });
  return Object.assign(script, { client: await open(t, { transport: script.transport, ...options }) });
}

/**
 * An HTTP server that is free to break the rules. `handle` gets each request, and what it leaves alone, by returning
 * nothing, is served as by a legacy server that numbers its sessions and has no stream to listen to.
 */
export async function rawHttp(t, handle, handlers = {}) {
  const seen = [];
  let sessions = 0;
  const server = createServer(async (request, response) => {
    const message = JSON.parse((await text(request)) || '{}');
    const { method = request.method, id } = message;
    const exchange = {
      method,
      id,
      message,
      response,
      url: request.url,
      headers: request.headers,
      reply: (status, body = '', headers = {}) =>
        response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body)),
      stream: (events) => response.writeHead(200, { 'content-type': 'text/event-stream' }).write(events) || true,
    };
    seen.push(exchange);
    if (handle(exchange)) return;
    if (id === undefined || !message.method) return void exchange.reply(method === 'GET' ? 405 : 202);
    const answer = await answerWith({ ...GREETINGS[LEGACY], ping: () => ({}), ...handlers }, message);
    exchange.reply(200, answer, method === 'initialize' ? { 'mcp-session-id': `s${++sessions}` } : {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/mcp`;
  return { url, seen, count: (wanted) => seen.filter(({ method }) => method === wanted).length };
}

export const event = (message, fields = '') => `${fields}data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`;
