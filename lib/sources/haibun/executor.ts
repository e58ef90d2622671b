// The remote executor: a loopback server that runs statements, and steps on values, for whoever has its token.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../jsonrpc/errors.ts';
import { isObject, type JsonObject } from '../../jsonrpc/json.ts';
import { compileSchema, type Validator } from '../../schema/index.ts';
import { sharedToken } from '../../transport/http/authenticator.ts';
import { type Exchange, type HttpHeaders, pathOf } from '../../transport/http/exchange.ts';
import { createGuard } from '../../transport/http/guard.ts';
import { NodeExchange } from '../../transport/http/node-exchange.ts';
import { StepError } from './errors.ts';
import type { StatementRunner } from './live-world.ts';
import { MAX_STATEMENT_LENGTH, type Step } from './steps.ts';
import type { StepResult } from './types.ts';

export interface Executor {
  address: string;
  port: number;
  /** Stops listening at once. Resolves when the requests under way have their answers, or after `graceMs`. */
  close(graceMs: number): Promise<void>;
}

type Route = (body: JsonObject, signal: AbortSignal) => Promise<StepResult>;

const MAX_BODY_BYTES = 8 * 1024 * 1024;
const REQUEST_TIMEOUT_MS = 30_000;
const STATUS_HEADERS: Record<number, HttpHeaders> = { 401: { 'www-authenticate': 'Bearer' }, 405: { allow: 'POST' } };

export async function serveExecutor(runner: StatementRunner, port: number, token: string): Promise<Executor> {
  const guard = createGuard([], []);
  const auth = sharedToken(token);
  const routes = new Map([
    ['/execute-step', statementRoute(runner)],
    ['/call-step', valuesRoute(runner)],
  ]);

  async function answer(exchange: Exchange): Promise<StepResult> {
    if (auth.authenticate(exchange)) throw new StepError(401, 'Invalid or missing access token');
    if (guard.check(exchange)) throw new StepError(403, 'The Host and any Origin must be localhost');
    const route = routes.get(pathOf(exchange));
    if (!route || exchange.method !== 'POST') throw new StepError(route ? 405 : 404, 'Send a POST to /execute-step');
    const left = new AbortController();
    exchange.onClose(() => left.abort('The caller has gone'));
    return route(await readBody(exchange), left.signal);
  }

  const server = createServer({ requestTimeout: REQUEST_TIMEOUT_MS }, async (request, response) => {
    const exchange = new NodeExchange(request, response);
    const [status, body] = await answer(exchange).then((result) => [200, result] as const, failure);
    const headers = { 'content-type': 'application/json', ...STATUS_HEADERS[status] };
    exchange.respond(status, server.listening ? headers : { ...headers, connection: 'close' }, JSON.stringify(body));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    ...(server.address() as AddressInfo),
    async close(graceMs) {
      const deadline = setTimeout(() => server.closeAllConnections(), graceMs);
      await once(server.close(), 'close');
      clearTimeout(deadline);
    },
  };
}

function statementRoute(runner: StatementRunner): Route {
  return ({ statement, source }, signal) => {
    const line = typeof statement === 'string' && statement.trim();
    if (!line || typeof source !== 'string') throw new StepError(400, 'statement and source are required');
    if (line.length > MAX_STATEMENT_LENGTH || /[\n\r]/.test(line)) {
      const limit = `A statement is one line of at most ${MAX_STATEMENT_LENGTH} characters`;
      throw new StepError(400, `${limit}. POST /call-step takes any text as a value`);
    }
    return runner.execute(line, source, signal);
  };
}

function valuesRoute(runner: StatementRunner): Route {
  const validators = new Map<Step, Validator>();
  return ({ stepperName, stepName, input = {} }, signal) => {
    if (typeof stepperName !== 'string' || typeof stepName !== 'string') {
      throw new StepError(400, 'stepperName and stepName are required');
    }
    const step = runner.steps.find((step) => step.stepperName === stepperName && step.actionName === stepName);
    if (!step) throw new StepError(422, `The executor has no step ${stepperName}-${stepName}. Check its config.json`);
    const validator = validators.get(step) ?? compileSchema(step.inputSchema);
    validators.set(step, validator);
    if (validator.test(input)) return runner.call(step, input as JsonObject, signal);
    const faults = validator.explain(input).map(({ path, message }) => `${path || 'input'}: ${message}`);
    throw new StepError(400, `Invalid input for ${step.name}: ${faults.join('; ')}`);
  };
}

async function readBody(exchange: Exchange): Promise<JsonObject> {
  const text = await new Promise<string>((resolve, reject) => {
    exchange.read(MAX_BODY_BYTES, (text, fault) => {
      if (text !== undefined) resolve(text);
      else if (fault === 'too large')
        reject(new StepError(413, `The body is over the limit of ${MAX_BODY_BYTES} bytes`));
      else reject(new StepError(400, `The body is ${fault}`));
    });
  });
  try {
    const body = text === '' ? {} : JSON.parse(text);
    return isObject(body) ? body : {};
  } catch (error) {
    throw new StepError(400, `The body is not JSON: ${messageOf(error)}`);
  }
}

function failure(error: unknown): [status: number, body: object] {
  const { status, details } = error instanceof StepError ? error : { status: 500, details: undefined };
  return [status, { error: messageOf(error), ...(status >= 422 && { success: false }), ...details }];
}
