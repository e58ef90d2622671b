// Real Haibun versions, each installed on first use from the lock file in its own folder.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

export const ROOT = join(import.meta.dirname, '../../..');

export const HOSTS = [
  {
    version: '1.40.6',
    program: 'node_modules/@haibun/cli/build/cli.js',
    variables: 'vars',
    Variables: 'Vars',
    wait: 'until "finished-mcp-cli" is true',
    is: (name, value) => `"${name}" is "${value}"`,
  },
  {
    version: '1.75.2',
    program: 'run-features.js',
    variables: 'variables-stepper',
    Variables: 'VariablesStepper',
    wait: 'until "finished-mcp-cli" is "true"',
    is: (name, value) => `variable "${name}" is "${value}"`,
  },
  {
    version: '3.10.0',
    program: 'run-features.js',
    variables: 'variables-stepper',
    Variables: 'VariablesStepper',
    wait: 'until variable finished-mcp-cli is "true"',
    is: (name, value) => `variable "${name}" is "${value}"`,
  },
];

/** It differs so little from 1.75 that only the tests of tools run on it. */
export const HOST_2_0 = { ...HOSTS[1], version: '2.0.0' };

const OUR_STEPPERS = ['mcp-server', 'http-executor', 'mcp-client'].map(
  (name) => `./node_modules/plainwire/dist/haibun/${name}-stepper`,
);

const scratch = mkdtempSync(join(tmpdir(), 'plainwire-haibun-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

const modulesOf = ({ version }) => join(import.meta.dirname, '../hosts', version.replace(/\.\d+$/, ''), 'node_modules');

async function install(modules) {
  if (existsSync(modules)) return;
  const folder = dirname(modules);
  // Installed aside and then moved in whole, since another test file may be doing the same.
  const aside = mkdtempSync(join(folder, 'installing-'));
  try {
    for (const file of ['package.json', 'package-lock.json']) cpSync(join(folder, file), join(aside, file));
    await promisify(execFile)('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--prefix', aside]);
    renameSync(join(aside, 'node_modules'), modules);
  } catch (error) {
    if (!existsSync(modules)) throw error;
  } finally {
    rmSync(aside, { recursive: true });
  }
}

await Promise.all([...HOSTS, HOST_2_0].map(modulesOf).map(install));

/** A new folder that holds these files. */
export function folderWith(files) {
  const folder = mkdtempSync(join(scratch, 'workspace-'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return folder;
}

/** A user's project, with Haibun and plainwire installed, and its config.json and feature in tests/. */
export function workspace(host, { feature = '', steppers = [], config = {}, files = {} } = {}) {
  const folder = folderWith({
    'package.json': { type: 'module' },
    'tests/config.json': { steppers: [host.variables, 'haibun', './probe', ...OUR_STEPPERS, ...steppers], ...config },
    'tests/features/test.feature': feature,
    ...files,
  });
  cpSync(join(import.meta.dirname, '../fixtures'), folder, { recursive: true });
  const links = {
    '@haibun': join(modulesOf(host), '@haibun'),
    plainwire: ROOT,
    '.bin/haibun-cli': '../@haibun/cli/build/cli.js',
    '.bin/plainwire': '../plainwire/dist/plainwire.js',
  };
  mkdirSync(join(folder, 'node_modules/.bin'), { recursive: true });
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, 'node_modules', name));
  return folder;
}

/** Texts that mean something to some version's parser, or to a step that searches its sentence. */
export const AWKWARD_VALUES = [
  'other',
  '"quoted"',
  'a" to "b',
  '`other`',
  '{other}',
  '$COLOUR$',
  '<credential>',
  '[SERIALTIME]',
  '$& ;; # \\',
  'set empty x as read-only y',
  ' two\nlines ünï 🙂 ',
  '',
];

/** What a step of the Probe stepper returned. */
export const seen = ({ result }) => (result.stepActionResult ?? result.actionResults[0]).seen;
