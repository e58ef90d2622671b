// The floor for an atom's call: prints the median milliseconds to start a program, feed it and read its answer.
// It is a process of its own because the cost of a fork grows with the parent's memory.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';

const [program, input, runs] = process.argv.slice(2);
const times = [];
while (times.length < Number(runs)) {
  const start = performance.now();
  const output = await new Promise((resolve) => {
    const child = spawn(program, ['run-atom', 'verb0']);
    const chunks = [];
    child.stdout.on('data', (chunk) => chunks.push(chunk));
    child.on('close', () => resolve(Buffer.concat(chunks).toString()));
    child.stdin.end(input);
  });
  times.push(performance.now() - start);
  assert.equal(output, input);
}
console.log(times.sort((a, b) => a - b)[times.length >> 1]);
