import { createServer } from './plainwire-stdio.mjs';

const server = createServer({ name: 'clock', version: '1.0.0' });
server.tool('year', { description: 'Tell the year' }, () => String(new Date().getFullYear()));

export default server;
