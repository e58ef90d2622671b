// What one caller leaves on a protected server is theirs alone, whichever of their tokens they come back with.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer as createListener } from 'node:http';
import { describe, it } from 'node:test';
import { resourceServer } from '../../lib/auth/index.ts';
import { ask } from '../../lib/server/index.ts';
import { addOpenApi } from '../../lib/sources/openapi/index.ts';
import { tasks } from '../../lib/tasks/index.ts';
import { ADAPTERS } from '../support/http.ts';
import { deferred, modernMeta, testServer, until } from '../support/wire.ts';
import { Issuer } from './support/issuer.ts';
import { SERVER } from './support/world.ts';

const _meta = modernMeta({ extensions: { 'io.modelcontextprotocol/tasks': {} } });

for (const [adapter, start] of Object.entries(ADAPTERS)) {
  async function protect(test, server) {
    const issuer = new Issuer();
    const auth = resourceServer({ issuer: issuer.url, url: SERVER.href, fetch: issuer.fetch });
    const http = await start(test, server, { auth });
    const tokens = [];
    /** Each request gets a new token. */
    const as = (sub, claims) => {
      tokens.push(issuer.token({ aud: SERVER.href, sub, ...claims }));
      return { authorization: `Bearer ${tokens.at(-1)}` };
    };
    const request = async (sub, method, params) => (await http.modern(method, { _meta, ...params }, as(sub))).json();
    const call = (sub, name, args, more) => request(sub, 'tools/call', { name, arguments: args, ...more });
    return { ...http, tokens, as, request, call };
  }

  describe(`through the ${adapter} adapter, another caller`, () => {
    it('cannot use, listen to or end a session', async (test) => {
      const { initialize, post, send, as } = await protect(test, testServer());
      const session = await initialize({}, as('ann'));
      const [ann, bob] = [as('ann'), as('bob')].map((token) => ({ ...session, ...token }));
      assert.equal((await post({ id: 1, method: 'ping' }, bob)).status, 404);
      for (const method of ['GET', 'DELETE']) assert.equal((await send({ method, headers: bob })).status, 404);
      assert.equal((await post({ id: 1, method: 'ping' }, ann)).status, 200);
    });

    it('cannot read, answer or cancel a task', async (test) => {
      const server = testServer({ tasks: tasks() });
      const gate = deferred();
      server.tool('slow', { taskSupport: 'required' }, (_, { caller }) => gate.promise.then(() => caller.id));
      const { call, request } = await protect(test, server);
      const { taskId } = (await call('ann', 'slow')).result;
      for (const method of ['tasks/get', 'tasks/update', 'tasks/cancel']) {
        assert.match((await request('bob', method, { taskId, inputResponses: {} })).error.message, /no such task/);
      }
      gate.resolve();
      const { content } = await until(async () => (await request('ann', 'tasks/get', { taskId })).result.result);
      assert.equal(content[0].text, 'ann');
    });

    it('cannot go on with a request', async (test) => {
      const server = testServer();
      server.tool('twice', {}, (_, { state, caller }) => state?.first ?? ask([], { first: caller.id }));
      const { call } = await protect(test, server);
      const { requestState } = (await call('ann', 'twice')).result;
      assert.equal((await call('bob', 'twice', {}, { requestState })).error.code, -32602);
      assert.equal((await call('ann', 'twice', {}, { requestState })).result.content[0].text, 'ann');
    });

    it("cannot use the gateway's state, and nobody's token goes upstream", async (test) => {
      const seen = [];
      const api = createListener(({ url, headers }, response) => {
        seen.push([url, headers]);
        const paths = { '/me': { get: { operationId: 'me', responses: {} } } };
        const document = { openapi: '3.1.0', info: { title: 'API', version: '1' }, servers: [{ url: '/' }], paths };
        response.setHeader('content-type', 'application/json').end(JSON.stringify(url === '/me' ? {} : document));
      });
      await once(api.listen(0, '127.0.0.1'), 'listening');
      test.after(() => api.close().closeAllConnections());
      const server = testServer();
      addOpenApi(server, { document: `http://127.0.0.1:${api.address().port}/openapi.json` });
      const { call, tokens } = await protect(test, server);

      await call('ann', 'session', { action: 'setVariables', variables: { token: 'anns-api-key' } });
      for (const name of ['bob', 'ann']) await call(name, 'api_read', { operationId: 'me' });
      assert.deepEqual(
        seen.map(([url, { authorization }]) => [url, authorization]),
        [
          ['/openapi.json', undefined],
          ['/me', undefined],
          ['/me', 'Bearer anns-api-key'],
        ],
      );
      assert.ok(!tokens.some((token) => JSON.stringify(seen).includes(token)));
    });
  });
}
