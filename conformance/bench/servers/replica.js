// A module for `plainwire serve`, which is run with and without --store.
import { createServer } from 'plainwire';
import { tasks } from 'plainwire/tasks';

const number = { type: 'number' };
const inputSchema = { type: 'object', properties: { a: number, b: number }, required: ['a', 'b'] };

const server = createServer({ name: 'replica', version: '1.0.0', tasks: tasks() });
server.tool('add', { inputSchema, taskSupport: 'optional' }, ({ a, b }) => String(a + b));
server.tool('wait', { taskSupport: 'required' }, () => new Promise(() => {}));

export default server;
