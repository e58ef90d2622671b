import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const transcripts = ['recorded', 'written'].flatMap((folder) =>
  readdirSync(join(import.meta.dirname, folder)).map((file) => {
    const path = join(import.meta.dirname, folder, file);
    const header = JSON.parse(readFileSync(path, 'utf8').split('\n', 1)[0]);
    return { name: `${folder}/${file}`, path, needs: [], ...header };
  }),
);

/** The transcripts for server.js, each with its first header. Any of them can be replayed over any transport. */
export const corpus = transcripts.filter(({ needs }) => !needs.includes('bare endpoint'));

export const serverModule = join(import.meta.dirname, 'server.js');
