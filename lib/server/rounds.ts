// Puts a handler's questions to the client, in the way of its era.
import type { Awaitable } from '../jsonrpc/awaitable.ts';
import { stringifyExact } from '../jsonrpc/json.ts';
import { missingCapability } from '../protocol/errors.ts';
import { lackedCapability, shapeInputParams } from '../protocol/input.ts';
import type { InputRequest, InputRequiredResult } from '../protocol/types.ts';
import { Asking, type Carried, type Enter, purposeOf, sealerOf } from './asking.ts';
import type { Connection } from './connection.ts';
import { NEEDS_STREAM, type RequestContext } from './context.ts';
import { backgroundTimer } from './globals.ts';

/** How long the client has to answer, which may take a person. */
const ANSWER_TIMEOUT_MS = 60 * 60_000;
/** A legacy request or a task is held open for its rounds, so a handler that never stops asking is stopped. */
export const MAX_ROUNDS = 32;

/** The questions by key, once the client is known to be able to answer them. Their earlier answers are forgotten. */
export function inputRequests({ questions, state }: Asking, context: RequestContext): Record<string, InputRequest> {
  if (questions.length > 0 && context.terms.revision.era === 'legacy' && !context.connection.handshake) {
    throw new Error('A client of this revision can be asked only within a session, and this request has none');
  }
  const lacked = questions.flatMap(({ request }) => lackedCapability(request, context.terms.capabilities) ?? []);
  if (lacked.length > 0) {
    const refusal = missingCapability(Object.assign({}, ...lacked));
    throw context.terms.revision.era === 'modern' ? refusal : new Error(refusal.message);
  }
  context.state = state;
  for (const { key } of questions) delete context.answers?.[key];
  return Object.fromEntries(questions.map(({ key, request }) => [key, request]));
}

export function handOver(asking: Asking, context: RequestContext): Awaitable<InputRequiredResult> {
  const result: InputRequiredResult = { resultType: 'input_required' };
  if (asking.questions.length > 0) result.inputRequests = inputRequests(asking, context);
  const { answers = {} } = context;
  if (result.inputRequests && asking.state === undefined && Object.keys(answers).length === 0) return result;
  const carried: Carried = { expires: Date.now() + ANSWER_TIMEOUT_MS, state: asking.state, answers };
  const sealed = sealerOf(context).seal(stringifyExact(carried), purposeOf(context));
  return sealed.then((requestState) => ({ ...result, requestState }));
}

export async function askInRounds<Result>(
  first: Asking,
  context: RequestContext,
  enter: Enter<Result>,
): Promise<Result> {
  let outcome: Result | Asking = first;
  for (let round = 0; outcome instanceof Asking; round++) {
    if (round === MAX_ROUNDS) throw new Error(`The handler is still asking after ${MAX_ROUNDS} rounds`);
    for (const [key, request] of Object.entries(inputRequests(outcome, context))) {
      context.answers = { ...context.answers, [key]: await send(request, context) };
    }
    outcome = await enter(context);
  }
  return outcome;
}

async function send(request: InputRequest, { call, connection, terms }: RequestContext): Promise<unknown> {
  const { endpoint } = connection as Connection;
  if (call.ended) throw new Error('The request has been cancelled');
  if (call.arrival.via.answerOnly) throw new Error(`A question ${NEEDS_STREAM}`);
  // Random, since the replicas that share a session must not draw the same id.
  const id = `ask-${Math.random().toString(36).slice(2)}`;
  const params = shapeInputParams(request, id, terms.revision);
  const withdraw = (reason: string): void => {
    if (endpoint.abandon(id, new Error(reason))) endpoint.notify('notifications/cancelled', { requestId: id, reason });
  };
  call.onCancel(() => withdraw('The request has been cancelled'));
  const timer = 'setTimeout' in globalThis && backgroundTimer(() => withdraw('No answer came'), ANSWER_TIMEOUT_MS);
  try {
    return await endpoint.request(request.method, params, (text) => call.arrival.reply.send(text), id);
  } finally {
    if (timer) clearTimeout(timer);
  }
}
