// The server that the official suite expects, written on the public API. It listens on PORT.
import { createServer } from 'plainwire';
import { serveHttp } from 'plainwire/http';
import { addPromptsAndResources, addTools } from './fixture/content.ts';
import { addQuestions } from './fixture/questions.ts';

const server = createServer({ name: 'plainwire-conformance', version: '1.0.0' });
addTools(server);
addPromptsAndResources(server);
addQuestions(server);

const { url } = await serveHttp(server, { port: Number(process.env.PORT ?? 3000) });
console.log(url);
