// Every part that makes a request, against a server on TLS whose certificate is trusted or is not.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { httpHandler } from 'plainwire/http';
import notes from '../../docs/examples/notes.js';
import { root, scratchFolder } from '../support/packed.ts';

const folder = scratchFolder();
const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(folder, name));
const request = 'req -x509 -nodes -days 1 -newkey rsa:2048 -subj /CN=localhost -addext subjectAltName=DNS:localhost';
execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });

const API = {
  '/openapi.json': { openapi: '3.1.0', paths: { '/greeting': { get: { operationId: 'greet' } } } },
  '/greeting': { greeting: 'hello over TLS' },
};
const mcp = httpHandler(notes);
const site = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (incoming, response) => {
  if (!API[incoming.url]) mcp(incoming, response);
  else response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(API[incoming.url]));
});
await once(site.listen(0, '127.0.0.1'), 'listening');
after(() => site.close().closeAllConnections());

const plainwire = [process.execPath, join(root, 'dist/plainwire.js')];
const search = ['call', 'search', 'query=memory'];
const greet = ['call', 'api_execute', 'operationId=greet'];

const USES = {
  call: [(origin) => [...search, '--url', `${origin}/mcp`], /welcome/],
  check: [(origin) => ['check', '--url', `${origin}/mcp`], /Passed/],
  record: [
    (origin) => [...search, '--', ...plainwire, 'record', join(scratchFolder(), 'tls.jsonl'), '--url', `${origin}/mcp`],
    /welcome/,
  ],
  "the gateway, with the operator's document": [
    (origin) => [...greet, '--', ...plainwire, 'serve', '--openapi', `${origin}/openapi.json`],
    /hello over TLS/,
  ],
  "the gateway, with a caller's document": [
    (origin) => [
      ...[...greet, `url=${origin}/openapi.json`, '--', process.execPath, join(root, 'dist/openapi-mcp.js')],
      ...['--stdio', '--allow-api-host', new URL(origin).host],
    ],
    /hello over TLS/,
  ],
};

for (const [name, [wordsFor, success]] of Object.entries(USES)) {
  describe(name, { concurrency: 3 }, () => {
    const run = (host, env) =>
      new Promise((resolve) => {
        const words = [plainwire[1], ...wordsFor(`https://${host}:${site.address().port}`)];
        execFile(process.execPath, words, { env }, (error, stdout, stderr) =>
          resolve({ failed: error !== null, said: stdout + stderr }),
        );
      });

    for (const [how, host, env, failed, says] of [
      ['works with a trusted certificate', 'localhost', { NODE_EXTRA_CA_CERTS: cert }, false, success],
      ['refuses an unknown one, and says why', 'localhost', {}, true, /self-signed certificate/],
      ['refuses one that is for another name', '127.0.0.1', { NODE_EXTRA_CA_CERTS: cert }, true, /altnames/],
    ]) {
      test(how, async () => {
        const outcome = await run(host, env);
        assert.match(outcome.said, says);
        assert.equal(outcome.failed, failed);
      });
    }
  });
}
