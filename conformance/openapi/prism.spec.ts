// Prism answers 422 or 401 to a request that departs from the document.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { bodyOf, documentOf, folderOf, object, parameter } from '../../spec/sources/openapi/support.ts';
import { announcedUrl } from '../support/listening.ts';
import { nodeBinary } from '../support/node.ts';
import { connected, inModules, inProject } from './support.ts';

// Each schema admits only the value that is sent, so Prism has to read back exactly that.
const exactly = (value) => {
  if (Array.isArray(value))
    return {
      type: 'array',
      items: { ...exactly(value[0]), enum: value },
      minItems: value.length,
      maxItems: value.length,
    };
  if (typeof value !== 'object') return { type: typeof value, enum: [value] };
  return object(Object.fromEntries(Object.entries(value).map(([key, item]) => [key, exactly(item)])), {
    required: Object.keys(value),
  });
};
const [TEXT, LIST, MAP] = ['blue', ['blue', 'black'], { r: 'x', g: 'y' }];
const ARGUMENTS = { path: 'pathParams', query: 'query', header: 'headers' };

// Prism crashes on commas in a path, misreads exploded label objects and spaceDelimited, and lowers the case of keys.
// spec/ holds those to the specification's table.
const STYLES = [
  ['path', 'simple', false, TEXT],
  ['path', 'label', true, TEXT, LIST],
  ['path', 'matrix', true, TEXT, LIST, MAP],
  ['header', 'simple', false, TEXT, LIST, MAP],
  ['header', 'simple', true, TEXT, LIST, MAP],
  ['query', 'form', false, TEXT, LIST, MAP],
  ['query', 'form', true, 'a&b=c é+', 7, true, LIST, MAP],
  ['query', 'pipeDelimited', false, LIST],
  ['query', 'deepObject', true, MAP],
].flatMap(([location, style, explode, ...values]) =>
  values.map((value) => [
    { parameters: [parameter(location, 'color', exactly(value), { style, explode, required: true })] },
    { [ARGUMENTS[location]]: { color: value } },
  ]),
);

const BODIES = [
  ['application/json', { name: 'é', tags: LIST, owner: { age: 7 } }],
  ['application/merge-patch+json', MAP],
  ['application/x-www-form-urlencoded', { name: 'a&b=c é', other: 'x' }],
  ['multipart/form-data', { name: 'a', other: 'x' }],
  ['text/plain', 'some text'],
].map(([type, body]) => [{ requestBody: bodyOf(type, exactly(body)) }, { body }]);

const UPLOAD = [
  {
    requestBody: bodyOf(
      'multipart/form-data',
      object({ file: { type: 'string', format: 'binary' } }, { required: ['file'] }),
    ),
  },
  { body: { file: { filename: 'a.txt', base64: 'aGk=' } } },
];

const securitySchemes = {
  QUERY: { type: 'apiKey', in: 'query', name: 'key' },
  HEADER: { type: 'apiKey', in: 'header', name: 'X-Key' },
  COOKIE: { type: 'apiKey', in: 'cookie', name: 'sid' },
  BASIC: { type: 'http', scheme: 'basic' },
  BEARER: { type: 'http', scheme: 'bearer' },
};
const SECURED = Object.keys(securitySchemes).map((name) => [{ security: [{ [name]: [] }] }, {}]);

const CASES = [...SECURED, ...BODIES, UPLOAD, ...STYLES];

test('Prism accepts what the gateway sends for the official client', async (t) => {
  const paths = CASES.map(([operation, args], at) => [
    args.pathParams ? `/c${at}/{color}` : `/c${at}`,
    { post: { operationId: `c${at}`, responses: { 204: { description: 'Valid' } }, ...operation } },
  ]);
  const document = documentOf(Object.fromEntries(paths), { openapi: '3.0.3', components: { securitySchemes } });
  const file = join(folderOf(t, { 'api.json': document }), 'api.json');
  const prism = spawn(nodeBinary(24), [
    inModules('@stoplight/prism-cli/dist/index.js'),
    'mock',
    '--errors',
    '-h',
    '127.0.0.1',
    '-p',
    '0',
    file,
  ]);
  t.after(() => prism.kill('SIGKILL'));
  const { origin } = await announcedUrl(prism);

  const env = Object.fromEntries(Object.keys(securitySchemes).map((name) => [`OPENAPI_AUTH_${name}`, 'user:secret']));
  const args = [inProject('dist/plainwire.js'), 'serve', '--openapi', file, '--base-url', origin];
  const { execute } = await connected(t, new StdioClientTransport({ command: process.execPath, args, env }));
  for (const [at, [operation, given]] of CASES.entries()) {
    const { status, text } = await execute(`c${at}`, given);
    assert.equal(status, 204, `${JSON.stringify(operation)} ${text}`);
  }

  const statusOf = async (path) => (await fetch(origin + path, { method: 'POST' })).status;
  assert.deepEqual(
    [await statusOf('/c0'), await statusOf(`/c${CASES.length - 1}?color[r]=x`)],
    [401, 422],
    'Prism does check',
  );
});
