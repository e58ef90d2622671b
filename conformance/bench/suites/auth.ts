import assert from 'node:assert/strict';
import { join } from 'node:path';
import { resourceServer } from 'plainwire/auth';
import { keyPair, listeningIssuer } from '../../../spec/auth/support/issuer.ts';
import { interleave, medians, race, runsPerSecond, Served, wantsRow, withGoal } from '../harness/index.ts';
import type { Row } from '../row.ts';

const RESOURCE = 'https://bench.test/mcp';
const server = join(import.meta.dirname, '../servers/protected.js');
const check = (result) => assert.equal(result.content[0].text, '5');
const load = {
  calls: [{ method: 'tools/call', params: { name: 'add', arguments: { a: 2, b: 3 } }, check }],
  inFlight: 16,
};

/** An RS256 token of about 700 bytes, and 40 more for each group. */
function tokenFrom(issuer, groups = 0) {
  const claims = { aud: RESOURCE, scope: 'use add', groups: Array.from({ length: groups }, () => crypto.randomUUID()) };
  return issuer.token(claims, { alg: 'RS256' });
}

/** The floor is the same server with no OAuth, called with no token. */
async function besideOpenServer(work, issuer, token, revision): Promise<Row> {
  const headers = `Authorization: Bearer ${token}\r\n`;
  const servers = {
    plainwire: await Served.start([server, issuer.url], { transport: 'http', revision, headers }),
    floor: await Served.start([server], { transport: 'http', revision }),
  };
  try {
    await interleave(servers, (served) => served.load(load), 4);
    const results = medians(await interleave(servers, (served) => served.load(load), 9), ({ rate }) => rate);
    return { work, unit: 'calls/s', better: 'higher', results };
  } finally {
    await Promise.all(Object.values(servers).map((served) => served.stop()));
  }
}

/** The floor is Web Crypto's check of the signature, and nothing else. */
async function firstVerification(work, issuer): Promise<Row> {
  const token = tokenFrom(issuer);
  const auth = resourceServer({ issuer: issuer.url, url: RESOURCE });
  // Only the usual spelling of the header is remembered, so this one is verified every time.
  const request = { header: () => `bearer ${token}` };
  const algorithm = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
  const key = await crypto.subtle.importKey('jwk', issuer.keys[0].jwk, algorithm, false, ['verify']);
  const [, signed, signature] = /(.*)\.(.*)/.exec(token);
  const bytes = [Buffer.from(signature, 'base64url'), Buffer.from(signed)];
  const results = await race({
    plainwire: () => runsPerSecond(async () => assert.equal((await auth.authenticate(request)).id, 'user-1')),
    floor: () => runsPerSecond(async () => assert.ok(await crypto.subtle.verify(algorithm, key, ...bytes))),
  });
  return { work, unit: 'tokens/s', better: 'higher', results };
}

export default async function* auth() {
  const issuer = await listeningIssuer();
  issuer.keys = [keyPair('bench', 'rsa', { modulusLength: 2048 })];
  try {
    for (const [work, groups, revision] of [
      ['OAuth call beside an open one', 0, '2025-06-18'],
      ['OAuth call beside an open one, 2026-07-28', 0, '2026-07-28'],
      ['OAuth call with a 7 kB token beside an open one', 120, '2026-07-28'],
    ]) {
      if (wantsRow(work)) yield withGoal(await besideOpenServer(work, issuer, tokenFrom(issuer, groups), revision), 2);
    }
    const work = 'OAuth, first verification of an RS256 token';
    if (wantsRow(work)) yield await firstVerification(work, issuer);
  } finally {
    issuer.close();
  }
}
