// Prints in every way that a console can, and gives an answer that no pipe can hold.
import { createServer } from 'plainwire';
import { serveStdio } from 'plainwire/stdio';

const server = createServer({ name: 'noisy', version: '1.0.0' });
server.tool('repeat', {}, ({ times }) => {
  const methods = 'log info debug dir dirxml table trace count group groupCollapsed time timeLog timeEnd';
  for (const method of methods.split(' ')) console[method]('noise');
  process.stdout.write('noise\n');
  return 'é'.repeat(times);
});
serveStdio(server);
