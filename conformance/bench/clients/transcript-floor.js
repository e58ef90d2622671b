// The least that each job on a transcript could do: node transcript-floor.js JOB FILE [ARGS OF THE SERVER...]
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createReadStream, openSync, writeSync } from 'node:fs';

const [job, file, ...serverArgs] = process.argv.slice(2);

async function* linesOf(stream) {
  let partial = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    const lines = (partial + chunk).split('\n');
    partial = lines.pop();
    yield lines;
  }
}

const JOBS = {
  /** Sends each request, and holds the text of each answer against the recorded one, in order. */
  async replay() {
    const server = spawn(process.execPath, serverArgs);
    const replies = linesOf(server.stdout);
    const heard = [];
    let unsent = '';
    for await (const lines of linesOf(createReadStream(file))) {
      for (const { from, message } of lines.map((line) => JSON.parse(line))) {
        if (from === 'client') unsent += `${JSON.stringify(message)}\n`;
        if (from !== 'server') continue;
        if (unsent) server.stdin.write(unsent);
        unsent = '';
        while (heard.length === 0) heard.push(...(await replies.next()).value);
        assert.equal(JSON.stringify(JSON.parse(heard.shift())), JSON.stringify(message));
      }
    }
    server.stdin.end();
  },

  /** Passes the bytes on, and appends them to the file unread. */
  record() {
    const server = spawn(process.execPath, serverArgs);
    const descriptor = openSync(file, 'w');
    process.stdin.on('data', (chunk) => writeSync(descriptor, chunk)).pipe(server.stdin);
    server.stdout.on('data', (chunk) => writeSync(descriptor, chunk)).pipe(process.stdout);
  },

  async show() {
    for await (const lines of linesOf(createReadStream(file))) {
      const entries = lines.map((line) => JSON.parse(line));
      process.stdout.write(
        entries.map(({ time, from, message }) => `${time} ${from} ${JSON.stringify(message)}\n`).join(''),
      );
    }
  },
};

await JOBS[job]();
