import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { buildSync } from 'esbuild';

const ONE_TOOL_SERVER = `
import { createServer } from 'plainwire';
import { fetchHandler } from 'plainwire/fetch';

const server = createServer({ name: 'sums', version: '1.0.0' });
const inputSchema = { type: 'object', properties: { a: { type: 'number' }, b: { type: 'number' } }, required: ['a', 'b'] };
server.tool('add', { description: 'Add two numbers', inputSchema }, ({ a, b }) => String(a + b));
globalThis.handler = fetchHandler(server);
`;

const stdin = { contents: ONE_TOOL_SERVER, resolveDir: import.meta.dirname };
const [bundle] = buildSync({ stdin, bundle: true, minify: true, format: 'esm', write: false }).outputFiles;

test('a one-tool server with the fetch adapter is at most 70 kB minified', (t) => {
  t.diagnostic(`${bundle.contents.length} bytes`);
  assert.ok(bundle.contents.length <= 70_000, `${bundle.contents.length} bytes`);
});

test('it leaves out the code that puts questions to a client', () => {
  assert.doesNotMatch(bundle.text, /elicitation\/create|roots\/list/);
});

test('it checks arguments and answers where code may not be made from strings', () => {
  const caller = `
    for (const b of [2, 'two']) {
      const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'add', arguments: { a: 1, b } } };
      const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(message) };
      console.log(await (await globalThis.handler(new Request('http://localhost/mcp', init))).text());
    }`;
  const flags = ['--disallow-code-generation-from-strings', '--input-type=module'];
  const output = execFileSync(process.execPath, flags, { input: bundle.text + caller, encoding: 'utf8' });
  const [sum, refused] = output.split('\n', 2).map((line) => JSON.parse(line));
  assert.deepEqual(sum.result.content, [{ type: 'text', text: '3' }]);
  assert.match(refused.error.message, /b.*number/);
});
