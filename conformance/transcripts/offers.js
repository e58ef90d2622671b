// The server that the corpus is recorded against. It runs wherever the engine does, and every call leaves it as it was.
// It is handed plainwire's exports, so that it can be built on the source as well as on the package.

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const SILENCE = 'UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=';
const CITIES = ['Lagos', 'Lima', 'Lisbon', 'Oslo'];

const number = { type: 'number' };
const string = { type: 'string' };
const objectOf = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const cities = (typed) => CITIES.filter((city) => city.startsWith(typed));

function addPlainTools(server) {
  server.tool(
    'add',
    {
      description: 'Add two numbers',
      inputSchema: objectOf({ a: number, b: number }),
      outputSchema: objectOf({ sum: number }),
    },
    ({ a, b }) => ({ structuredContent: { sum: a + b } }),
  );
  server.tool(
    'echo',
    {
      title: 'Echo',
      description: 'Repeat a text',
      inputSchema: objectOf({ text: string }),
      annotations: { readOnlyHint: true },
    },
    ({ text }) => text,
  );
  server.tool('media', { description: 'Give every kind of content' }, () => ({
    content: [
      { type: 'image', data: PIXEL, mimeType: 'image/png' },
      { type: 'audio', data: SILENCE, mimeType: 'audio/wav' },
      { type: 'resource', resource: { uri: 'corpus://readme', text: 'Read me' } },
      { type: 'resource_link', uri: 'corpus://pixel', name: 'pixel' },
    ],
  }));
  server.tool('fail', { description: 'Throw an error' }, () => {
    throw new Error('It failed, as promised');
  });
  server.tool('count', { description: 'Report progress and log' }, (_, { progress, log }) => {
    log('debug', 'Counting');
    for (const step of [1, 2]) progress(step, 2, `Step ${step}`);
    log('warning', { counted: 2 }, 'counter');
    return 'Counted';
  });
  server.tool('touch', { description: 'Announce a change to the readme' }, () => {
    server.resourceUpdated('corpus://readme');
    return 'Touched';
  });
}

function addQuestions(server, { ask, elicit, listRoots, sample }) {
  const questions = {
    confirm: elicit('sure', { message: 'Are you sure?', requestedSchema: objectOf({ sure: { type: 'boolean' } }) }),
    consult: sample('advice', {
      messages: [{ role: 'user', content: { type: 'text', text: 'Any advice?' } }],
      maxTokens: 20,
    }),
    locate: listRoots(),
  };
  for (const [name, question] of Object.entries(questions)) {
    server.tool(name, { description: 'Ask the client, and repeat its answer' }, (_, { answer }) =>
      answer(question) ? JSON.stringify(answer(question)) : question,
    );
  }
  server.tool('remember', { description: 'Keep state from one round to the next' }, (_, { answer, state }) =>
    answer(questions.confirm) ? `Remembered ${state.word}` : ask([questions.confirm], { word: 'plain' }),
  );
}

/** `idle` answers only once every `wait` has been aborted, so a recording of both proves that the cancellation arrived. */
function addWaiting(server) {
  const waits = new Set();
  server.tool('wait', { description: 'Run until cancelled' }, (_, { signal, progress }) => {
    const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve));
    waits.add(aborted);
    progress(0);
    return aborted.then(() => waits.delete(aborted) && 'Too late');
  });
  server.tool('idle', { description: 'Answer when no wait is running' }, () => Promise.all(waits).then(() => 'Idle'));
}

export function buildCorpusServer(plainwire) {
  const server = plainwire.createServer({
    name: 'corpus',
    version: '1.0.0',
    instructions: 'Answers the same each time.',
    pageSize: 8,
  });
  addPlainTools(server);
  addQuestions(server, plainwire);
  addWaiting(server);
  server.resource('corpus://readme', { name: 'readme', mimeType: 'text/plain' }, () => 'Read me');
  server.resource('corpus://pixel', { name: 'pixel', mimeType: 'image/png' }, () => ({
    contents: [{ uri: 'corpus://pixel', mimeType: 'image/png', blob: PIXEL }],
  }));
  server.resource('corpus://weather/{city}', { name: 'weather', complete: { city: cities } }, ({ city }) =>
    CITIES.includes(city) ? `Sunny in ${city}` : undefined,
  );
  server.prompt(
    'visit',
    { description: 'Plan a visit', arguments: [{ name: 'city', required: true, complete: cities }] },
    ({ city }) => `Plan a day in ${city}.`,
  );
  return server;
}
