// Runs steps in a remote executor's world. A step may change that world, so no request is ever sent twice.
import { Agent, type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { messageOf } from '../../jsonrpc/errors.ts';
import { isObject } from '../../jsonrpc/json.ts';
import type { StepRunner } from './live-world.ts';
import { StepQueue } from './queue.ts';
import type { StepResult } from './types.ts';

/** Well below the 5 seconds after which the executor closes a connection, or a call could meet that closing. */
const IDLE_MS = 2000;

export function remoteWorld(port: number, token: string, timeoutMs: number): StepRunner {
  const executor = `The executor on port ${port}`;
  const target = {
    host: '127.0.0.1',
    port,
    method: 'POST',
    path: '/call-step',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    agent: new Agent({ keepAlive: true, timeout: IDLE_MS }),
  };
  // Keeps this process's calls in order. It is not the world's queue, since the executor may be in this process.
  const queue = new StepQueue();

  async function post(body: string, signal: AbortSignal): Promise<StepResult> {
    const outgoing = request({ ...target, signal });
    // Hanging up frees our queue and takes the step out of the executor's, which knows when it really ends.
    const deadline = setTimeout(() => outgoing.destroy(), timeoutMs);
    let status: number | undefined;
    let answer: unknown;
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        outgoing.on('response', resolve).on('error', reject).end(body);
      });
      status = response.statusCode;
      answer = await json(response);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ECONNREFUSED') {
        throw new Error(`${executor} is not running. Start a feature with the step "enable remote executor"`);
      }
      if (!(error instanceof SyntaxError)) {
        throw new Error(
          `${executor} did not answer (${messageOf(error)}). The step may have run, and was not sent again`,
        );
      }
    } finally {
      clearTimeout(deadline);
    }
    if (status === 401) throw new Error(`${executor} refused the token. Give both steppers the same ACCESS_TOKEN`);
    if (isObject(answer) && status === 200 && typeof answer.ok === 'boolean') return answer as StepResult;
    if (isObject(answer) && typeof answer.error === 'string') throw new Error(answer.error);
    throw new Error(`What listens on port ${port} is no plainwire executor (HTTP ${status}). Check REMOTE_PORT`);
  }

  return {
    call({ name, stepperName, actionName }, input, signal) {
      const start = () => post(JSON.stringify({ stepperName, stepName: actionName, input }), signal);
      return queue.run({ label: name, timeoutMs, signal, start });
    },
  };
}
