import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { startListening } from '../support/listening.ts';

export const inProject = (path) => join(import.meta.dirname, '../..', path);

/**
 * Starts `node ...argsFor(url)` behind a forwarder that stands for its reverse proxy, so that the server can be told
 * its public address before it has a port.
 */
export async function startBehindProxy(argsFor, env = {}) {
  const proxy = createServer((socket) => {
    const onward = connect(Number(new URL(server.url).port), '127.0.0.1');
    socket.on('error', () => onward.destroy()).pipe(onward);
    onward.on('error', () => socket.destroy()).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${proxy.address().port}/mcp`;
  const server = await startListening(argsFor(url), { PUBLIC_URL: url, ...env });
  return { url, stop: () => proxy.close() && server.stop() };
}

/** Debian's Chromium, which can resolve no name and so reaches nothing but 127.0.0.1. */
export function launchBrowser() {
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
  return chromium.launch({ executablePath: '/usr/bin/chromium', args });
}

/** Opens a login page in a new profile, signs in as `name`, and agrees. */
export async function signIn(browser, address, name) {
  const page = await browser.newPage();
  await page.goto(String(address));
  await page.fill('[name=login]', name);
  await page.fill('[name=password]', 'any');
  await page.click('button:text("Sign-in")');
  await page.click('button:text("Continue")');
  await page.waitForSelector('text=You can close this tab');
  await page.close();
}

/** Runs `node ...args` to its end, and calls `visit` with each login address that it prints. */
export async function runProgram(args, env, visit) {
  const visits = [];
  const outcome = await new Promise((resolve) => {
    const options = { env: { ...process.env, BROWSER: 'true', ...env }, timeout: 90_000 };
    const child = execFile(process.execPath, args, options, (_, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr }),
    );
    child.stderr.on('data', (text) => {
      for (const [address] of text.matchAll(/http\S+code_challenge\S+/g)) visits.push(visit(address));
    });
  });
  return { ...outcome, logins: (await Promise.all(visits)).length };
}
