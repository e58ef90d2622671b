import { createServer } from '../../lib/server/index.ts';

const server = createServer({ name: 'counting', version: '1.0.0' });
server.tool('run', {}, () => {
  console.error('ran');
  return 'Done';
});

export default server;
