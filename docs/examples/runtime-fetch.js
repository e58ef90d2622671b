import { fetchHandler } from 'plainwire/fetch';
import server from './notes.js';

// Bun listens on every address unless it is given a hostname. The others ignore it.
export default { hostname: '127.0.0.1', fetch: fetchHandler(server, { path: '/mcp' }) };
