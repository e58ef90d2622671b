// Node has no server for a fetch handler, so this lends one to the module that it is given.
import { pathToFileURL } from 'node:url';
import { serve } from '@hono/node-server';

const { default: entry } = await import(pathToFileURL(process.argv[2]));
serve({ ...entry, port: 0, overrideGlobalObjects: false }, ({ port }) => console.log(`http://127.0.0.1:${port}`));
