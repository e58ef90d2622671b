import * as plainwire from 'plainwire';
import { buildCorpusServer } from './offers.js';

export const corpusServer = () => buildCorpusServer(plainwire);

export default corpusServer();
