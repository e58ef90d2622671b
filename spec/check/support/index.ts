import { fileURLToPath } from 'node:url';
import { key, MODERN } from './fake.js';

export * from './fake.js';

export const [NOVEMBER, JUNE, MARCH, FIRST] = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];

export const CHILD = fileURLToPath(new URL('child.js', import.meta.url));

/** The fake server as a process. It needs no coverage of its own, which would slow each start. */
export const child = (...args) => ({
  command: process.execPath,
  args: [CHILD, ...args],
  env: { NODE_V8_COVERAGE: '' },
});

export const rulesIn = ({ findings }) => [...new Set(findings.map(({ rule }) => rule))].sort();
export const idsIn = ({ findings }) => findings.map(({ id }) => id).sort();

// Entries of a transcript.
export const asks = (id, method, params, from = 'client') => ({
  from,
  message: { jsonrpc: '2.0', id, method, params },
});
export const tells = (method, params, from = 'client') => asks(undefined, method, params, from);
export const answers = (id, result, from = 'server') => ({ from, message: { jsonrpc: '2.0', id, result } });
export const refuses = (id, code, from = 'server') => ({
  from,
  message: { jsonrpc: '2.0', id, error: { code, message: 'No' } },
});
export const modern = (params = {}, meta = {}) => ({
  ...params,
  _meta: { [key('protocolVersion')]: MODERN, [key('clientCapabilities')]: {}, ...meta },
});

export function handshake(protocolVersion = NOVEMBER, server = { tools: {} }, client = {}) {
  const info = { name: 'test', version: '1' };
  return [
    asks(0, 'initialize', { protocolVersion, capabilities: client, clientInfo: info }),
    answers(0, { protocolVersion, capabilities: server, serverInfo: info }),
    tells('notifications/initialized'),
  ];
}

/** As a file would give them back: with a header, line numbers and no member that is undefined. */
export const transcript = (entries, header = { transport: 'stdio' }) =>
  [{ transcript: 1, ...header }, ...entries].map((item, index) => ({
    ...JSON.parse(JSON.stringify(item)),
    line: index + 1,
  }));
