// Speaks to a server in raw JSON-RPC, with no client of ours in between.
import { parseExact, stringifyExact } from '../../lib/jsonrpc/json.ts';
import { createServer } from '../../lib/server/index.ts';

export const MODERN = '2026-07-28';
export const LEGACY = '2025-11-25';

export const testServer = (options = {}) => createServer({ name: 'test', version: '1.0.0', ...options });

export const modernMeta = (capabilities = {}, more = {}) => ({
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientCapabilities': capabilities,
  ...more,
});

export const textOf = (answer) => answer.result.content.map((block) => block.text).join('');

/** Resolves to the first truthy result of `check`. */
export async function until(check) {
  for (const deadline = Date.now() + 20_000; Date.now() < deadline; ) {
    const value = await check();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  throw new Error(`Gave up waiting for ${check}`);
}

export function deferred() {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
}

/** A connection in one revision. `heard` gathers all that is not an answer, and `respond` answers the server's requests. */
export function wire(server, version = MODERN, { capabilities = {}, caller, respond } = {}) {
  const heard = [];
  const hear = (text) => {
    const message = parseExact(text);
    heard.push(message);
    if (message.id !== undefined && respond) raw({ jsonrpc: '2.0', id: message.id, ...respond(message) });
  };
  const connection = server.connect({ send: hear });
  const raw = (message) =>
    new Promise((resolve) => {
      const end = (text) => resolve(text && parseExact(text));
      connection.receive(typeof message === 'string' ? message : stringifyExact(message), { send: hear, end, caller });
    });
  let id = 0;
  const request = (method, params = {}) => {
    const meta = version === MODERN ? { _meta: modernMeta(capabilities, params._meta) } : {};
    return raw({ jsonrpc: '2.0', id: ++id, method, params: { ...params, ...meta } });
  };
  return {
    connection,
    heard,
    raw,
    request,
    opened: version === MODERN ? undefined : request('initialize', { protocolVersion: version, capabilities }),
    call: (name, args, more) => request('tools/call', { name, arguments: args, ...more }),
    cancelLast: () => raw({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } }),
  };
}
