import { createServer } from 'plainwire';
import { serveStdio } from 'plainwire/stdio';
import { z } from 'zod';

const server = createServer({ name: 'greeter', version: '1.0.0' });

server.tool('greet', { inputSchema: z.object({ name: z.string().default('world') }) }, ({ name }) => `Hello, ${name}`);

serveStdio(server);
