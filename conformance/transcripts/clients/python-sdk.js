import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const scenesOf = () => ['tour', 'subscription', 'questions'];

export function drive({ folder }, target, names) {
  const script = join(import.meta.dirname, 'python_sdk.py');
  return promisify(execFile)(join(folder, 'bin/python'), [script, JSON.stringify(target), ...names]);
}
