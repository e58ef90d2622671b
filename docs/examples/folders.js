import { createServer } from 'plainwire';
import { addAtoms, addPrompts, addSkills } from 'plainwire/folders';
import { serveStdio } from 'plainwire/stdio';

const kit = `${import.meta.dirname}/kit`;
const server = createServer({ name: 'kit', version: '1.0.0' });
addAtoms(server, `${kit}/tools`, { binDir: `${kit}/bin` });
addSkills(server, `${kit}/skills`);
addPrompts(server, `${kit}/prompts`);
serveStdio(server);
