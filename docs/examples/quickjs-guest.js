import { textHandler } from 'plainwire/embed';
import server from './notes.js';

globalThis.handle = textHandler(server, { send: globalThis.send });
