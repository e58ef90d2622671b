// Finds the user's own Haibun. This package neither depends on it nor holds a copy.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { DIALECTS, type Dialect, type Load } from './versions.ts';

export interface Installation {
  /** The folder of @haibun/core. */
  folder: string;
  version: string;
  dialect: Dialect;
  load: Load;
}

/** The @haibun/core that a module in the first of these folders would import, or else in the next. */
export function findHaibun(folders: string[]): Installation {
  const folder = folders
    .flatMap((from) => createRequire(resolve(from, 'index.js')).resolve.paths('@haibun/core') ?? [])
    .map((modules) => join(modules, '@haibun/core'))
    .find((candidate) => existsSync(join(candidate, 'package.json')));
  if (!folder) {
    throw new Error(
      `Haibun is not installed in ${resolve(folders.at(-1) ?? '.')} or above it. Run: npm install @haibun/core`,
    );
  }
  const { version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const dialect = DIALECTS.get(String(version).split('.', 2).join('.'));
  if (!dialect) {
    throw new Error(
      `Haibun ${version} (${folder}) is not supported. Install one of these versions: ${[...DIALECTS.keys()].join(', ')}`,
    );
  }
  return { folder, version, dialect, load: (path) => import(pathToFileURL(join(folder, 'build', path)).href) };
}

/** The Haibun that runs this process: that of the program, which may be installed elsewhere, or of the workspace. */
export function findRunningHaibun(): Installation {
  const program = process.argv[1];
  return findHaibun([...(program && existsSync(program) ? [join(realpathSync(program), '..')] : []), '.']);
}
