import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** The first loopback URL that a child process prints, on either stream. */
export function announcedUrl(child) {
  return new Promise((resolve, reject) => {
    let output = '';
    const look = (chunk) => {
      output = output.slice(-4000) + chunk;
      // workerd prints its port alone, in JSON.
      const [, rest] = /(?:http:\/\/127\.0\.0\.1:|"socket":"http","port":)(\d+[\w/]*)/.exec(output) ?? [];
      if (rest) resolve(new URL(`http://127.0.0.1:${rest}`));
    };
    child.stdout.on('data', look);
    child.stderr.on('data', look);
    child.on('close', () => reject(new Error(`${child.spawnargs.join(' ')} ended before it listened\n${output}`)));
  });
}

/** Starts `node ...args` with `PORT=0` and waits until it prints where it listens. */
export async function startListening(args, env = {}) {
  const child = spawn(process.execPath, args, { env: { ...process.env, PORT: '0', ...env } });
  const closed = once(child, 'close');
  const { href } = await announcedUrl(child);
  return { url: href, stop: () => child.kill('SIGKILL') && closed };
}
