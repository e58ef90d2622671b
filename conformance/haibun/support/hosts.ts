// Real Haibun versions, each installed on first use from the lock file in its own folder.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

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

export const OUR_STEPPERS = ['mcp-server', 'http-executor', 'mcp-client'].map(
  (name) => `./node_modules/plainwire/dist/haibun/${name}-stepper`,
);

const scratch = mkdtempSync(join(tmpdir(), 'plainwire-haibun-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

function installed({ version }) {
  const folder = join(import.meta.dirname, '../hosts', version.replace(/\.\d+$/, ''));
  const modules = join(folder, 'node_modules');
  if (existsSync(modules)) return modules;
  // Installed aside and then moved in whole, since another test file may be doing the same.
  const aside = mkdtempSync(join(folder, 'installing-'));
  try {
    for (const file of ['package.json', 'package-lock.json']) cpSync(join(folder, file), join(aside, file));
    execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--prefix', aside], { cwd: aside });
    renameSync(join(aside, 'node_modules'), modules);
  } catch (error) {
    if (!existsSync(modules)) throw error;
  } finally {
    rmSync(aside, { recursive: true });
  }
  return modules;
}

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
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(join(installed(host), '@haibun'), join(folder, 'node_modules/@haibun'));
  symlinkSync(ROOT, join(folder, 'node_modules/plainwire'));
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
