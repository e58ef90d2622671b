// Writes dist/types: the declarations that the public subpaths lead to, and no others.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { posix as path } from 'node:path';
import { promisify } from 'node:util';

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
 * Their ninety small files become namespaces of one file, with short type parameters and few spaces: half the size.
 */
function inferenceDeclarations() {
  const files: string[] = [];
  const namespaces: string[] = [];
  const parameters = new Map<string, string>();
  const shorten = (name: string) =>
    parameters.get(name) ?? parameters.set(name, `T${parameters.size}`).get(name) ?? name;

  function include(specifier: string, importer: string) {
    const base = INFERENCE_PACKAGES[specifier] ?? path.join(path.dirname(importer), specifier);
    const file = existsSync(`${base}.d.ts`) ? `${base}.d.ts` : `${base}/index.d.ts`;
    if (files.includes(file)) return `_${files.indexOf(file)}`;
    const name = `_${files.push(file) - 1}`;
    const aliases = new Map<string, string>();
    const body = readFileSync(file, 'utf8')
      .replace(/^export \{.*\} from "\.\/utils";\n|^export type \{ \$Compiler.*\n/gm, '') // run-time helpers
      .replace(/^export \* as (\w+) from "(.+)";/gm, 'export import $1 = "$2";')
      .replace(/= "(\.\/.+)";/g, (_, from) => `= ${include(from, file)};`)
      .replace(/^(import|export) (?:type )?\{(.+)\} from "(.+)";\n/gm, (_, verb, list: string, from) => {
        for (const imported of list.match(/[\w$]+/g) ?? []) aliases.set(imported, include(from, file));
        return verb === 'export' ? `export {${list}};\n` : '';
      })
      .replace(/^(export )?declare /gm, '$1')
      .replace(/\b[A-Z][A-Z_]{3,}\b/g, shorten)
      .replace(/\n +/g, ' ');
    // An export list needs aliases. Elsewhere a qualified name is shorter.
    const linked = /^export (type )?\{ \S/m.test(body)
      ? [...aliases].map(([imported, from]) => `import ${imported} = ${from}.${imported};\n`).join('') + body
      : body.replace(/(?<![\w$"]|\w\.)[\w$]+/g, (word) => (aliases.has(word) ? `${aliases.get(word)}.${word}` : word));
    namespaces.push(`declare namespace ${name} {\n${linked.replace(/ ?([?:,|&]) /g, '$1')}}\n`);
    return name;
  }

  const root = include('json-schema-to-ts', '');
  const licences = Object.keys(INFERENCE_PACKAGES).map(
    (name) => `/*! ${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}*/\n`,
  );
  const exported = ['FromSchema', 'JSONSchema'].map((name) => `export import ${name} = ${root}.${name};\n`);
  return [...licences, ...namespaces, ...exported, 'export {};\n'].join('');
}

const EVERYTHING = '*';
/** `tsc` starts each statement at the margin, after its doc comment. */
const STATEMENT = /^(?:\/\*\*.*?\*\/\n)?[a-z].*?\n(?=[a-z/]|(?![\s\S]))/gms;
const DECLARED = /^(?:export )?(?:declare )?(?:abstract )?(?:class|const|function|interface|type) (\w+)/m;
const LINK = /^(import|export)( type)? (?:\{ (.+) \}|\*) from ['"](.+)['"];$/m;

/** One emitted file, which keeps the statements that are asked for and those that they name. */
class Declarations {
  readonly #statements: string[];
  readonly #wanted = new Set<string>();
  readonly #kept = new Map<string, string>();
  readonly #neighbour: (specifier: string) => Declarations | undefined;

  constructor(text: string, neighbour: (specifier: string) => Declarations | undefined) {
    this.#statements = text.match(STATEMENT) ?? [];
    this.#neighbour = neighbour;
  }

  get text() {
    const kept = this.#statements.flatMap((statement) => this.#kept.get(statement) ?? []);
    return `${kept.join('').replace(/^(?: {4})+/gm, (indent) => '\t'.repeat(indent.length / 4))}export {};\n`;
  }

  keep(name: string) {
    if (this.#wanted.has(name)) return;
    this.#wanted.add(name);
    for (const statement of this.#statements) {
      const link = LINK.exec(statement);
      if (link) this.#keepLink(statement, link, name);
      else if (DECLARED.exec(statement)?.[1] === name || (name === EVERYTHING && /^export /m.test(statement))) {
        this.#kept.set(statement, statement);
        const code = statement.replace(/\/\*\*.*?\*\//gs, '');
        for (const [, from, imported] of code.matchAll(/import\("(.+?)"\)\.(\w+)/g))
          this.#neighbour(from)?.keep(imported);
        for (const word of code.match(/\w+/g) ?? []) this.keep(word);
      }
    }
  }

  #keepLink(statement: string, [, verb, type = '', list, from]: RegExpExecArray, name: string) {
    if (!list) {
      this.#kept.set(statement, statement);
      this.#neighbour(from)?.keep(name);
      return;
    }
    const isPublic = verb === 'export' && this.#wanted.has(EVERYTHING);
    const items = list.split(/, ?/).filter((item) => item && (isPublic || this.#wanted.has(item.replace(/.* /, ''))));
    if (items.length === 0) return;
    this.#kept.set(statement, `${verb}${type} { ${items.join(', ')} } from '${from}';\n`);
    for (const item of items) this.#neighbour(from)?.keep(item.replace(/^type | as .*/g, ''));
  }
}

/** `entries` are the public source files. */
export async function buildDeclarations(entries: string[]) {
  const emitted = mkdtempSync(path.join(tmpdir(), 'plainwire-types-'));
  const files = new Map<string, Declarations>();

  function open(source: string) {
    const file = source.replace(/\.ts$/, '.d.ts');
    const neighbour = (from: string) => (from[0] === '.' ? open(path.join(path.dirname(source), from)) : undefined);
    const opened = files.get(file) ?? new Declarations(readFileSync(path.join(emitted, file), 'utf8'), neighbour);
    files.set(file, opened);
    return opened;
  }

  // `npm run typecheck` does the checking; leaving it out here keeps the build quick.
  const flags = ['--noCheck', '--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--rootDir', '.'];
  try {
    await promisify(execFile)(process.execPath, ['node_modules/typescript/bin/tsc', ...flags, '--outDir', emitted]);
    for (const entry of entries) open(entry).keep(EVERYTHING);
  } finally {
    rmSync(emitted, { recursive: true });
  }
  for (const [file, { text }] of files) {
    const target = file.replace('lib/', 'dist/types/');
    const inference = `./${path.relative(path.dirname(target), INFERENCE_FILE).replace('.d.ts', '.js')}`;
    const linked = text
      .replace(/(?<=(?:from |import\()['"]\..*?)\.ts(?=['"])/g, '.js')
      .replace(/(?<=(?:from |import\()['"])json-schema-to-ts(?=['"])/g, inference);
    write(target, linked);
  }
  write(INFERENCE_FILE, inferenceDeclarations());
}
