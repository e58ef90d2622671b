import { fetchHandler } from 'plainwire/fetch';
import server from './notes.js';

export default { fetch: fetchHandler(server, { path: '/mcp', allowedHosts: ['notes.example.com'] }) };
