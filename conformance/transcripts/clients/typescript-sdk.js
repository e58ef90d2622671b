// Drives a release of the official TypeScript SDK. `target` is `{ url }` or `{ command, args }`.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const URI = 'corpus://readme';
const ANSWERS = {
  'elicitation/create': { action: 'accept', content: { sure: true } },
  'sampling/createMessage': { role: 'assistant', content: { type: 'text', text: 'Keep it plain' }, model: 'scripted' },
  'roots/list': { roots: [{ uri: 'file:///project', name: 'project' }] },
};

const isSecond = (module) => module.endsWith('/client');

/** Releases before 2 take the schema of a method's message where later ones take its name. */
async function load(folder, name, target) {
  const isFirst = !isSecond(name);
  const paths = isFirst
    ? ['/client/index.js', target.url ? '/client/streamableHttp.js' : '/client/stdio.js', '/types.js']
    : ['', '/stdio'];
  const { resolve } = createRequire(join(folder, 'package.json'));
  const modules = await Promise.all(paths.map((path) => import(pathToFileURL(resolve(name + path)))));
  const sdk = Object.assign({}, ...modules.map((module) => module.default ?? module));
  const schemaOf = (method) => Object.values(sdk).find((schema) => schema?.shape?.method?.value === method);
  return { ...sdk, isFirst, handlerKey: isFirst ? schemaOf : (method) => method };
}

const failing = (request) =>
  request.then(
    () => Promise.reject(new Error('This request should have failed')),
    () => {},
  );

const SCENES = {
  async tour({ client, call, isModern }) {
    if (!isModern) await client.ping();
    const { nextCursor } = await client.listTools();
    if (nextCursor) await client.listTools({ cursor: nextCursor });
    await call('add', { a: 2, b: 3.5 });
    await Promise.all(['one', 'naïve 日本語 🙂', 'two\nlines'].map((text) => call('echo', { text })));
    await call('media');
    if (!isModern) await client.setLoggingLevel('info');
    const _meta = isModern ? { 'io.modelcontextprotocol/logLevel': 'info' } : undefined;
    await call('count', {}, { onprogress() {} }, _meta);

    await call('fail');
    await call('add', { a: 'two' }).catch(() => {});
    await failing(call('absent'));
    await failing(client.readResource({ uri: 'corpus://weather/Atlantis' }));
    await failing(client.getPrompt({ name: 'visit' }));

    await client.listResources();
    await client.listResourceTemplates();
    for (const uri of [URI, 'corpus://pixel', 'corpus://weather/Oslo']) await client.readResource({ uri });
    await client.listPrompts();
    await client.getPrompt({ name: 'visit', arguments: { city: 'Lima' } });
    await client.complete({ ref: { type: 'ref/prompt', name: 'visit' }, argument: { name: 'city', value: 'Li' } });
  },

  async subscription({ client, call, isModern, handlerKey }) {
    const updated = new Promise((resolve) =>
      client.setNotificationHandler(handlerKey('notifications/resources/updated'), resolve),
    );
    const subscription = await (isModern
      ? client.listen({ resourceSubscriptions: [URI] })
      : client.subscribeResource({ uri: URI }));
    await Promise.all([call('touch'), updated]);
    await (isModern ? subscription.close() : client.unsubscribeResource({ uri: URI }));
    await call('echo', { text: 'Unsubscribed' });
  },

  async questions({ call }) {
    for (const name of ['confirm', 'consult', 'locate']) await call(name).catch(() => {});
  },

  state: ({ call }) => call('remember'),

  async cancellation({ call }) {
    const controller = new AbortController();
    await failing(
      call('wait', {}, { signal: controller.signal, onprogress: () => controller.abort('Changed my mind') }),
    );
    await call('idle');
  },
};

/** Only the modern era carries state on the wire. */
export const scenesOf = (module) => Object.keys(SCENES).filter((name) => name !== 'state' || isSecond(module));

export async function drive({ folder, module, version }, target, names) {
  const sdk = await load(folder, module, target);
  const methods = Object.keys(ANSWERS).filter(sdk.handlerKey);
  const capabilities = Object.fromEntries(methods.map((method) => [method.split('/')[0], {}]));
  const client = new sdk.Client({ name: 'corpus', version }, { capabilities, versionNegotiation: { mode: 'auto' } });
  for (const method of methods) client.setRequestHandler(sdk.handlerKey(method), () => ANSWERS[method]);
  const transport = target.url
    ? new sdk.StreamableHTTPClientTransport(new URL(target.url))
    : new sdk.StdioClientTransport(target);
  await client.connect(transport);
  const call = (name, args = {}, options = {}, _meta = undefined) =>
    client.callTool({ name, arguments: args, _meta }, ...(sdk.isFirst ? [undefined, options] : [options]));
  for (const name of names) await SCENES[name]({ client, call, isModern: !sdk.isFirst, handlerKey: sdk.handlerKey });
  await transport.terminateSession?.();
  await client.close();
}
