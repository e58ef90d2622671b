import { createServer, elicit } from 'plainwire';

const notes = new Map([['welcome', 'Notes live in memory until the server stops.']]);
const titles = (typed) => [...notes.keys()].filter((title) => title.startsWith(typed));

const server = createServer({ name: 'notes', version: '1.0.0', instructions: 'Keeps short notes by title.' });

server.tool(
  'save',
  {
    description: 'Save a note, replacing any that has the same title',
    inputSchema: {
      type: 'object',
      properties: { title: { type: 'string', minLength: 1 }, text: { type: 'string' } },
      required: ['title', 'text'],
    },
  },
  ({ title, text }) => {
    notes.set(title, text);
    server.resourceUpdated(`note://${encodeURIComponent(title)}`);
    return `Saved ${title}`;
  },
);

server.tool(
  'search',
  {
    description: 'Find the notes that contain some text',
    inputSchema: { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] },
    outputSchema: {
      type: 'object',
      properties: { titles: { type: 'array', items: { type: 'string' } } },
      required: ['titles'],
    },
    annotations: { readOnlyHint: true },
  },
  ({ query }) => {
    const found = [...notes].filter((note) => note.join('\n').toLowerCase().includes(query.toLowerCase()));
    return { structuredContent: { titles: found.map(([title]) => title) } };
  },
);

const confirmation = elicit('confirmation', {
  message: 'Delete every note?',
  requestedSchema: { type: 'object', properties: { sure: { type: 'boolean' } }, required: ['sure'] },
});

server.tool('clear', { description: 'Delete every note, after asking the user' }, (_, context) => {
  const answer = context.answer(confirmation);
  if (!answer) return confirmation;
  if (answer.action !== 'accept' || !answer.content.sure) return 'Nothing was deleted';
  notes.clear();
  return 'Deleted every note';
});

server.resource('note://{title}', { name: 'note', mimeType: 'text/plain', complete: { title: titles } }, ({ title }) =>
  notes.get(title),
);

server.prompt(
  'summarise',
  { description: 'Summarise a note', arguments: [{ name: 'title', required: true, complete: titles }] },
  ({ title }) => `Summarise this note in one sentence:\n\n${notes.get(title) ?? '(there is no such note)'}`,
);

export default server;
