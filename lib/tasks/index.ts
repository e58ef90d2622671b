import type { TaskRunner } from '../server/tools.ts';
import { type TaskOptions, Tasks } from './runner.ts';

export type { Task } from '../protocol/tasks.ts';
export type { TaskOptions };

/** The Tasks extension, for `createServer({ tasks: tasks() })`. Tools opt in with `taskSupport`. */
export function tasks(options: TaskOptions = {}): TaskRunner {
  return new Tasks(options);
}
