// What each replica serves. Answers name the caller and the replica, so that a test can tell where they came from.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ask, createServer, elicit } from 'plainwire';
import { tasks } from 'plainwire/tasks';

const replica = Number(process.env.REPLICA);
const server = createServer({ name: 'fleet', version: '1.0.0', tasks: tasks({ pollIntervalMs: 25, leaseMs: 4000 }) });

const signed = ({ caller }, more) => ({ structuredContent: { replica, caller: caller.id, ...more } });
const word = elicit('word', {
  message: 'Say a word',
  requestedSchema: { type: 'object', properties: { word: { type: 'string' } }, required: ['word'] },
});

/** Each run is printed, so that a test can tell where a call went whose answer never came, and that none ran twice. */
async function echo({ nonce, ms = 0, heldOn }, context) {
  console.log(`ran ${nonce}`);
  context.signal.onabort = () => console.log(`aborted ${nonce}`);
  if (heldOn === 'any' || heldOn === replica) await Promise.race([released(), once(context.signal, 'abort')]);
  await sleep(ms);
  return signed(context, { nonce });
}

/** A test lets the held calls go by writing to the replica's input. */
const released = () => once(process.stdin.setMaxListeners(0), 'data');

function converse({ nonce }, context) {
  const answer = context.answer(word);
  if (!answer) return ask([word], { askedBy: replica });
  return signed(context, { nonce, word: answer.content.word, ...context.state });
}

server.tool('echo', {}, echo);
server.tool('echo_task', { taskSupport: 'required' }, echo);
server.tool('converse', {}, converse);
server.tool('converse_task', { taskSupport: 'required' }, async (args, context) => converse(args, context));
server.tool('touch', {}, ({ uri }, context) => server.resourceUpdated(uri) ?? signed(context));
server.tool('grow', {}, ({ name }, context) => server.tool(name, {}, () => '') && signed(context));

export default server;
