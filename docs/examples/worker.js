import { servePort } from 'plainwire/embed';
import server from './notes.js';

servePort(server, self);
