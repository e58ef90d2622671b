// Enters a handler until it stops asking. rounds.ts puts the questions to the client, and only the functions in
// questions.ts lead there, so a bundle of a server that asks nothing leaves it out.
import { type Awaitable, andThen } from '../jsonrpc/awaitable.ts';
import { canonicalJson, isObject, type JsonObject, parseExact } from '../jsonrpc/json.ts';
import { invalidParams } from '../protocol/errors.ts';
import type { InputRequest, InputRequiredResult } from '../protocol/types.ts';
import type { RequestContext } from './context.ts';
import type { Sealer } from './seal.ts';

export type Enter<Result> = (context: RequestContext) => Awaitable<Result | Asking>;

/** What a handler returns in place of a result: questions, and the state that it gets back with their answers. */
export abstract class Asking {
  abstract readonly questions: readonly { key: string; request: InputRequest }[];
  abstract readonly state: unknown;
  /** For a modern client, which is handed the questions and comes back with a new request. */
  abstract handOver(context: RequestContext): Awaitable<InputRequiredResult>;
  /** For a legacy client, which is sent each question while its request waits. */
  abstract askInRounds<Result>(context: RequestContext, enter: Enter<Result>): Promise<Result>;
}

/** What `requestState` holds. */
export interface Carried {
  expires: number;
  state?: unknown;
  answers?: JsonObject;
}

/** Runs a handler until it has a result. `failure` turns a legacy client's failure to answer into one. */
export function converse<Result extends object>(
  context: RequestContext,
  enter: Enter<Result>,
  failure?: (error: unknown) => Result,
): Awaitable<Result | InputRequiredResult> {
  if (context.terms.revision.era === 'legacy') {
    return andThen(enter(context), (outcome) =>
      outcome instanceof Asking ? outcome.askInRounds(context, enter).then(undefined, failure) : outcome,
    );
  }
  return andThen(
    andThen(restore(context), () => enter(context)),
    (outcome): Awaitable<Result | InputRequiredResult> =>
      outcome instanceof Asking ? outcome.handOver(context) : outcome,
  );
}

function restore(context: RequestContext): Awaitable<void> {
  const { inputResponses, requestState } = context.params;
  if (inputResponses !== undefined && !isObject(inputResponses))
    throw invalidParams('"inputResponses" must be an object');
  context.answers = inputResponses;
  if (requestState === undefined) return undefined;
  return sealerOf(context)
    .open(typeof requestState === 'string' ? requestState : '', purposeOf(context))
    .then((text) => {
      const carried = text === undefined ? undefined : (parseExact(text) as Carried);
      if (!carried || carried.expires < Date.now()) {
        throw invalidParams('"requestState" has expired or is not for this request: start again without it');
      }
      context.state = carried.state;
      // The handler may have acted on an earlier answer, so the client cannot revise it.
      context.answers = { ...inputResponses, ...carried.answers };
    });
}

/** Only a `Server` converses, and each has one. */
export const sealerOf = ({ connection }: RequestContext): Sealer => connection.registry.sealer as Sealer;

/** State is good only for the caller and the request that it was made for. */
export function purposeOf({ caller, call }: RequestContext): string {
  // Read afresh, since a handler may have changed its arguments in place, as by filling in a default.
  const { params } = parseExact(call.arrival.text, Infinity) as { params?: JsonObject };
  if (!params) throw invalidParams('A request that carries state cannot be in a batch: send it by itself');
  return canonicalJson(['requestState', caller?.id, call.method, params.name ?? params.uri, params.arguments ?? {}]);
}
