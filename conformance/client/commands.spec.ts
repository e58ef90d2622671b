// The built commands, against servers that other people wrote.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { folderWith } from '../../spec/cli/client/support.ts';
import { startListening } from '../support/listening.ts';

const here = (path) => join(import.meta.dirname, path);
const command = here('../../dist/plainwire.js');
const everything = here('../node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const env = { PATH: process.env.PATH, PLAINWIRE_TOKEN_FILE: here('no-tokens.json'), TERM: 'xterm' };

/** Gives a function that runs a command line against the server, expects an exit code, and gives the output. */
async function reach(t, args, path) {
  const cwd = folderWith(t);
  const server = path && (await startListening(args));
  if (server) t.after(server.stop);
  const target = server ? ['--url', new URL(path, server.url).href] : ['--', process.execPath, ...args];
  const run = async (line, expected = 0) => {
    const outcome = await new Promise((resolve) =>
      execFile(process.execPath, [command, ...line.split(' '), ...target], { cwd, env }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      ),
    );
    assert.equal(outcome.code, expected, `${line}: ${outcome.stderr}`);
    assert.doesNotMatch(outcome.stderr, /Warning/);
    return outcome.stdout;
  };
  return Object.assign(run, { cwd });
}

const overHttp = (mode) => ['--import', here('servers/loopback.js'), everything, mode];

describe('server-everything', { concurrency: 2 }, () => {
  const WAYS = {
    stdio: [[everything]],
    HTTP: [overHttp('streamableHttp'), '/mcp'],
    'HTTP+SSE': [overHttp('sse'), '/sse'],
  };

  it('runs a task of 2025-11-25, with its question', async (t) => {
    const run = await reach(t, ...WAYS.HTTP);
    const report = await run('call simulate-research-query topic=007 ambiguous=true --answer interpretation=technical');
    assert.match(report, /^# Research Report: 007 \(technical\)/);
  });

  for (const [way, server] of Object.entries(WAYS)) {
    it(`answers every command over ${way}`, async (t) => {
      const run = await reach(t, ...server);
      assert.match(
        await run('list'),
        /protocol 2025-11-25[\s\S]*get-sum\(a: number, b: number\)[\s\S]*args-prompt\(city/,
      );
      assert.match(
        await run('call trigger-elicitation-request --answer name=007 --answer integer=7'),
        /"007",\s+"integer": 7/,
      );
      assert.match(await run('read demo://resource/dynamic/text/7'), /^Resource 7: /);
      assert.equal(await run('prompt args-prompt city=Oslo'), "user:\nWhat's weather in Oslo?\n");
    });
  }

  it('gives images, structured content, roots and failures', async (t) => {
    const run = await reach(t, ...WAYS.HTTP);
    await run('call get-tiny-image');
    assert.equal(readFileSync(join(run.cwd, 'get-tiny-image.png'), 'latin1').slice(0, 4), '\x89PNG');
    const { structuredContent } = JSON.parse(await run('call get-structured-content location=Chicago --json'));
    assert.deepEqual(Object.keys(structuredContent), ['temperature', 'conditions', 'humidity']);
    assert.match(await run('call get-roots-list --root /work'), /URI: file:\/\/\/work/);
    assert.match(await run('call get-sum a=1', 1), /Input validation error/);
  });
});

describe('servers of both eras', { concurrency: 2 }, () => {
  const ORDER = 'call order sku=007 rush=true --answer count=2';
  const ORDERED = '{"sku":"007","rush":true,"count":2}\n';

  for (const library of ['sdk-2', 'tmcp']) {
    for (const [way, path] of [['stdio'], ['http', '/mcp']]) {
      it(`${library} answers every command over ${way}`, async (t) => {
        const run = await reach(t, [here(`servers/${library}.js`), way], path);
        assert.match(
          await run('list'),
          /protocol 2026-07-28[\s\S]*order\(sku: string, rush: boolean\)[\s\S]*review\(language\)/,
        );
        assert.equal(await run(ORDER), ORDERED);
        // Over HTTP, the SDK keeps no legacy session through which it could ask.
        if (library === 'tmcp' || !path) assert.equal(await run(`${ORDER} --protocol 2025-06-18`), ORDERED);
        assert.equal(await run('read shop://hours --protocol 2025-11-25'), '9 to 5\n');
        assert.equal(await run('prompt review language=C'), 'user:\nReview this C code\n');
      });
    }

    it(`${library} works when it starts so late that it gets both greetings`, async (t) => {
      const late = 'data:text/javascript,await new Promise((resolve) => setTimeout(resolve, 1200))';
      const run = await reach(t, ['--import', late, here(`servers/${library}.js`), 'stdio']);
      assert.equal(await run(ORDER), ORDERED);
    });
  }

  it('a person answers on a real terminal', async () => {
    const line = '"$NODE" "$COMMAND" call order sku=1 rush=false -- "$NODE" "$SERVER" stdio';
    const names = { NODE: process.execPath, COMMAND: command, SERVER: here('servers/sdk-2.js') };
    const terminal = spawn('script', ['--quiet', '--return', '--command', line, '/dev/null'], {
      env: { ...env, ...names },
    });
    const replies = [
      ['count (integer): ', '3\r'],
      ['(yes|no): ', 'y\r'],
    ];
    let screen = '';
    terminal.stdout.on('data', (text) => {
      screen += text;
      if (replies.length > 0 && screen.includes(replies[0][0])) terminal.stdin.write(replies.shift()[1]);
    });
    assert.deepEqual(await once(terminal, 'close'), [0, null]);
    assert.ok(screen.includes('\x1b[1mThe server asks: How many?') && screen.includes('"count":3}'), screen);
  });
});
