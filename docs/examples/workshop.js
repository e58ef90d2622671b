import { setTimeout as sleep } from 'node:timers/promises';
import { ask, createServer, INVALID_PARAMS, listRoots, RpcError, sample } from 'plainwire';

const server = createServer({ name: 'workshop', version: '1.0.0' });

server.tool('bake', { description: 'Bake three trays' }, async (_, { signal, progress, log }) => {
  for (let tray = 1; tray <= 3; tray++) {
    await sleep(10, undefined, { signal });
    progress(tray, 3, `Tray ${tray} is out`);
  }
  log('info', 'The oven is off');
  return 'Baked';
});

server.tool('name_project', { description: 'Suggest a name for the open project' }, (_, context) => {
  const roots = listRoots();
  const folders = context.answer(roots);
  if (!folders) return ask([roots], { startedAt: Date.now() });

  const text = `Suggest a name for the project in ${folders.roots[0]?.uri}`;
  const idea = sample('idea', { messages: [{ role: 'user', content: { type: 'text', text } }], maxTokens: 20 });
  const reply = context.answer(idea);
  if (!reply) return ask([idea], context.state);
  return `${reply.content.text} (after ${Date.now() - context.state.startedAt} ms)`;
});

const trial = server.tool('free_sample', { description: 'Take the one free sample' }, () => {
  trial.remove();
  return 'Here you are';
});

server.use(async ({ method, params }, next) => {
  if (method === 'tools/call' && params.name === 'bake' && process.env.OVEN === 'off') {
    throw new RpcError(INVALID_PARAMS, 'The oven is being cleaned');
  }
  const started = performance.now();
  try {
    return await next();
  } finally {
    console.error(`${method} took ${Math.round(performance.now() - started)} ms`);
  }
});

export default server;
