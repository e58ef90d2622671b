import { serveStdio } from 'plainwire/stdio';
import server from './notes.js';

serveStdio(server);
