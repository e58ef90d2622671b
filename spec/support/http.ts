// Speaks Streamable HTTP by hand, to either adapter.
import { request as nodeRequest } from 'node:http';
import { Readable } from 'node:stream';
import { SseFramer } from '../../lib/jsonrpc/sse.ts';
import { fetchHandler } from '../../lib/transport/http/fetch.ts';
import { serveHttp } from '../../lib/transport/http/node.ts';
import { LEGACY, MODERN, modernMeta } from './wire.ts';

/** Like fetch, but it lets a test set Host, and leaves no connection behind. */
export function sendOverNode(url, { method, headers, body, signal }) {
  return new Promise((resolve, reject) => {
    const request = nodeRequest(url, { method, headers, signal, agent: false }, (response) => {
      const stream = response.statusCode === 204 ? null : Readable.toWeb(response);
      resolve(new Response(stream, { status: response.statusCode, headers: response.headers }));
    });
    request.on('error', reject).end(body);
  });
}

export const ADAPTERS = {
  async node(t, server, options) {
    const listener = await serveHttp(server, { port: 0, ...options });
    t.after(() => listener.close(0));
    return { ...speaker(sendOverNode, listener.url), listener };
  },
  async fetch(_, server, options) {
    const handler = fetchHandler(server, { path: '/mcp', ...options });
    return speaker((url, init) => handler(new Request(url, init)), 'http://localhost/mcp');
  },
};

export function speaker(transport, url) {
  const send = ({ method = 'POST', path = '/mcp', headers, body, signal }) => {
    const all = { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers };
    const given = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
    return transport(new URL(path, url), { method, headers: given, body, signal });
  };
  const post = (message, headers, signal) =>
    send({ headers, signal, body: JSON.stringify({ jsonrpc: '2.0', ...message }) });
  return {
    url,
    send,
    post,
    modern(method, params = {}, headers = {}, signal = undefined) {
      const mirrored = {
        'mcp-protocol-version': MODERN,
        'mcp-method': method,
        'mcp-name': params.name ?? params.uri ?? params.taskId,
      };
      return post({ id: 1, method, params: { _meta: modernMeta(), ...params } }, { ...mirrored, ...headers }, signal);
    },
    /** Opens a legacy session, and gives the headers that name it. */
    async initialize(capabilities = {}, headers = {}, protocolVersion = LEGACY) {
      const response = await post({ id: 0, method: 'initialize', params: { protocolVersion, capabilities } }, headers);
      await response.text();
      return { ...headers, 'mcp-session-id': response.headers.get('mcp-session-id') };
    },
  };
}

/** Reads an event stream. `next()` gives the next message, or nothing at its end. */
export function events(response) {
  const reader = response.body.getReader();
  const queue = [];
  const framer = new SseFramer(({ data }) => data && queue.push([JSON.parse(data), framer.lastEventId]));
  return {
    lastEventId: undefined,
    async next() {
      while (queue.length === 0) {
        const { value, done } = await reader.read();
        if (done) return undefined;
        framer.push(value);
      }
      const [message, id] = queue.shift();
      this.lastEventId = id;
      return message;
    },
    drop: () => reader.cancel(),
  };
}
