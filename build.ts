// Builds dist/: the library in shared chunks, the programs that are single files, and the declarations.
// The output is unminified, and is the same byte for byte wherever it is built.
import { execFile } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { posix as path } from 'node:path';
import { promisify } from 'node:util';
import { build, type InputOptions, type OutputOptions } from 'rolldown';
import manifest from './package.json' with { type: 'json' };

const present = (entries: Record<string, string>) => Object.entries(entries).filter(([, file]) => existsSync(file));

/** The source of each public subpath, by its name in dist/. */
const subpaths = Object.fromEntries(
  Object.values(manifest.exports)
    .filter((target) => typeof target === 'object')
    .flatMap((target) => ('browser' in target ? [target, target.browser] : [target]))
    .map((target) => [
      path.parse(target.default).name,
      target.types.replace(/^\.\/dist\/types\/(.+)\.d\.ts$/, 'lib/$1.ts'),
    ]),
);

const sharingCode = {
  ...subpaths,
  plainwire: 'bin/plainwire.ts',
  'openapi-mcp': 'bin/openapi-mcp.ts',
  'haibun/mcp-server-stepper': 'lib/sources/haibun/mcp-server-stepper.ts',
  'haibun/http-executor-stepper': 'lib/sources/haibun/http-executor-stepper.ts',
  'haibun/mcp-client-stepper': 'lib/sources/haibun/mcp-client-stepper.ts',
};

/** The one file that keeps its doc comments. For the library, the declarations have them. */
const AUDITABLE = 'plainwire-stdio.mjs';

const singleFiles = {
  [AUDITABLE]: 'bin/plainwire-stdio.ts',
  'kei-mcp.mjs': 'bin/kei-mcp.ts',
};

const NETWORK_MODULE = /^(node:)?(dgram|dns|http|http2|https|net|tls)\b/;

async function bundle(input: InputOptions, output: OutputOptions) {
  const { output: files } = await build({
    platform: 'node',
    optimization: { inlineConst: false },
    ...input,
    output: {
      dir: 'dist',
      comments: { jsdoc: false },
      minifyInternalExports: false,
      hoistTransitiveImports: false,
      ...output,
    },
  });
  for (const file of files) {
    if (file.type === 'chunk' && file.code.startsWith('#!')) chmodSync(`dist/${file.fileName}`, 0o755);
  }
  return files;
}

// Node pays for each file that it loads, so all that a stdio server needs goes into two chunks.
// Other modules are grouped by the entries that use them.
const buildLibrary = () =>
  bundle(
    { input: Object.fromEntries(present(sharingCode)), preserveEntrySignatures: 'strict' },
    {
      chunkFileNames: 'shared/[name].js',
      codeSplitting: {
        groups: [
          { name: 'engine', test: (id) => id === `${import.meta.dirname}/${subpaths.index}` },
          { name: 'stdio', test: (id) => id === `${import.meta.dirname}/${subpaths.stdio}` },
        ],
      },
    },
  );

async function buildSingleFile([name, source]: [string, string]) {
  const comments = { jsdoc: name === AUDITABLE };
  const [file] = await bundle({ input: source }, { entryFileNames: name, codeSplitting: false, comments });
  const network = [...file.imports, ...file.dynamicImports].find((id) => NETWORK_MODULE.test(id));
  if (network) throw new Error(`${name} promises to hold no network code, but ${source} leads to ${network}`);
}

function write(file: string, text: string) {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text);
}

const INFERENCE_FILE = 'dist/types/json-schema-to-ts.d.ts';
const INFERENCE_PACKAGES: Record<string, string> = {
  'json-schema-to-ts': 'node_modules/json-schema-to-ts/lib/types',
  'ts-algebra': 'node_modules/ts-algebra/lib',
};

/**
 * The declarations that infer a handler's arguments, with their licences, so that users install nothing more.
 * Their ninety small files become namespaces of one file, which takes a third of the disk space.
 */
function inferenceDeclarations() {
  const files: string[] = [];
  const namespaces: string[] = [];

  function include(specifier: string, importer: string) {
    const base = INFERENCE_PACKAGES[specifier] ?? path.join(path.dirname(importer), specifier);
    const file = existsSync(`${base}.d.ts`) ? `${base}.d.ts` : `${base}/index.d.ts`;
    if (files.includes(file)) return `_${files.indexOf(file)}`;
    const name = `_${files.push(file) - 1}`;
    const aliases = new Map<string, string>();
    const body = readFileSync(file, 'utf8')
      .replace(/^export \* as (\w+) from "(.+)";/gm, 'export import $1 = "$2";')
      .replace(/= "(\.\/.+)";/g, (_, from) => `= ${include(from, file)};`)
      .replace(/^(import|export) (?:type )?\{(.+)\} from "(.+)";\n/gm, (_, verb, list: string, from) => {
        for (const imported of list.match(/[\w$]+/g) ?? []) aliases.set(imported, include(from, file));
        return verb === 'export' ? `export {${list}};\n` : '';
      })
      .replace(/^(export )?declare /gm, '$1')
      .replace(/\n +/g, ' ');
    const imports = [...aliases].map(([imported, from]) => `import ${imported} = ${from}.${imported};\n`);
    namespaces.push(`declare namespace ${name} {\n${imports.join('')}${body}}\n`);
    return name;
  }

  const root = include('json-schema-to-ts', '');
  const licences = Object.keys(INFERENCE_PACKAGES).map(
    (name) => `/*! ${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}*/\n`,
  );
  const exported = ['FromSchema', 'JSONSchema'].map((name) => `export import ${name} = ${root}.${name};\n`);
  return [...licences, ...namespaces, ...exported, 'export {};\n'].join('');
}

/** Ships only the declaration files that the public subpaths lead to. */
async function buildDeclarations() {
  const emitted = mkdtempSync(path.join(tmpdir(), 'plainwire-types-'));
  const shipped = new Set<string>();

  function ship(source: string) {
    if (shipped.has(source)) return;
    shipped.add(source);
    const file = source.replace(/\.ts$/, '.d.ts');
    const target = file.replace('lib/', 'dist/types/');
    const inference = `./${path.relative(path.dirname(target), INFERENCE_FILE).replace('.d.ts', '.js')}`;
    const text = readFileSync(path.join(emitted, file), 'utf8')
      .replace(/(?<=(?:from |import\()['"])(\..*?)\.ts(?=['"])/g, (specifier, stem) => {
        ship(path.join(path.dirname(source), specifier));
        return `${stem}.js`;
      })
      .replace(/(?<=(?:from |import\()['"])json-schema-to-ts(?=['"])/g, inference);
    write(target, text);
  }

  // `npm run typecheck` does the checking; leaving it out here keeps the build quick.
  const flags = ['--noCheck', '--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--rootDir', '.'];
  try {
    await promisify(execFile)(process.execPath, ['node_modules/typescript/bin/tsc', ...flags, '--outDir', emitted]);
    for (const [, source] of present(subpaths)) ship(source);
    write(INFERENCE_FILE, inferenceDeclarations());
  } finally {
    rmSync(emitted, { recursive: true });
  }
}

rmSync('dist', { recursive: true, force: true });
await Promise.all([buildDeclarations(), buildLibrary(), ...present(singleFiles).map(buildSingleFile)]);
