import { serveHttp } from 'plainwire/http';
import server from './notes.js';

const listener = await serveHttp(server, { port: Number(process.env.PORT ?? 3000) });
console.error(`Serving at ${listener.url}`);
process.once('SIGTERM', () => listener.close());
