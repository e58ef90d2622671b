import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { describe, test } from 'node:test';
import { corpus } from '../../conformance/transcripts/index.js';
import { assertReplay } from '../../lib/transcript/index.ts';
import { fetchHandler } from '../../lib/transport/http/fetch.ts';
import { serveHttp } from '../../lib/transport/http/node.ts';
import { serveStdio } from '../../lib/transport/stdio.ts';
import { corpusServer } from './support.ts';

const TRANSPORTS = {
  'in memory': corpusServer,
  stdio: () => (listener) => {
    const streams = { input: new PassThrough(), output: new PassThrough() };
    const served = serveStdio(corpusServer(), { streams });
    createInterface(streams.output).on('line', (line) => listener.message(line));
    return { send: (text) => void streams.input.write(`${text}\n`), close: () => streams.input.end() && served };
  },
  async 'node:http'(t) {
    const listener = await serveHttp(corpusServer(), { port: 0 });
    t.after(() => listener.close(0));
    return { url: listener.url };
  },
  fetch() {
    const handle = fetchHandler(corpusServer());
    return { url: 'http://localhost/mcp', fetch: (url, init) => handle(new Request(url, init)) };
  },
};

for (const [transport, open] of Object.entries(TRANSPORTS)) {
  describe(`the corpus over ${transport}`, { concurrency: 8 }, () => {
    for (const { name, path } of corpus) {
      test(name, async (t) => {
        const { messages } = await assertReplay(path, await open(t));
        assert.ok(messages >= 6);
      });
    }
  });
}
