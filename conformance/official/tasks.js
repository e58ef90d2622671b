// The server that the official suite's tasks scenarios expect, as a module for `plainwire serve`.
import { setTimeout as sleep } from 'node:timers/promises';
import { ask, createServer, elicit, INTERNAL_ERROR, RpcError } from 'plainwire';
import { tasks } from 'plainwire/tasks';

const form = (key, properties) => elicit(key, { message: key, requestedSchema: { type: 'object', properties } });
const confirm = form('confirm', { confirm: { type: 'boolean' } });
const userName = form('user_name', { name: { type: 'string' } });

const server = createServer({ name: 'plainwire-tasks', version: '1.0.0', tasks: tasks() });
const tool = (name, taskSupport, handler) => server.tool(name, { description: name, taskSupport }, handler);

/** It is asynchronous, so its questions are asked inside the task. */
const asksInTask = (questions) => async (_, context) => {
  const answers = questions.map(context.answer);
  return answers.includes(undefined) ? ask(questions) : JSON.stringify(answers);
};

tool('greet', undefined, ({ name }) => `Hello, ${name}!`);
tool('slow_compute', 'optional', ({ seconds = 0 }, { signal }) => sleep(seconds * 1000, 'Computed', { signal }));
tool('failing_job', 'required', () => Promise.reject(new Error('The job has failed')));
tool('protocol_error_job', 'optional', () => Promise.reject(new RpcError(INTERNAL_ERROR, 'The job has crashed')));
tool('confirm_delete', 'optional', asksInTask([confirm]));
tool('multi_input', 'optional', asksInTask([userName, confirm]));
tool('test_tool_with_task', 'required', (_, { answer }) =>
  answer(userName) ? Promise.resolve(`Hello, ${answer(userName).content?.name}!`) : userName,
);

export default server;
