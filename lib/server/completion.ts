import { type Awaitable, andThen } from '../jsonrpc/awaitable.ts';
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import { invalidParams } from '../protocol/errors.ts';
import type { Completion } from '../protocol/types.ts';
import type { Context, RequestContext } from './context.ts';
import type { Catalogs } from './features.ts';
import { readStrings } from './prompts.ts';

/** The protocol's limit. */
const MAX_VALUES = 100;

/** The values to choose from by prefix, or a function of what has been typed and of the other arguments so far. */
export type Completer =
  | readonly string[]
  | ((typed: string, others: Record<string, string>, context: Context) => Awaitable<readonly string[]>);

export interface Completable {
  completers: ReadonlyMap<string, Completer | undefined>;
}

export function complete(
  params: JsonObject,
  context: RequestContext,
  catalogs: Catalogs,
): Awaitable<{ completion: Completion }> {
  const { ref, argument } = params;
  if (
    !isObject(ref) ||
    !isObject(argument) ||
    typeof argument.name !== 'string' ||
    typeof argument.value !== 'string'
  ) {
    throw invalidParams('completion/complete needs "ref", and "argument" with a name and a value');
  }
  const typed = argument.value;
  const completer = referent(ref, catalogs)?.completers.get(argument.name) ?? [];
  const values =
    typeof completer === 'function'
      ? completer(typed, readStrings((params.context as JsonObject | undefined)?.arguments), context)
      : startingWith(typed.toLowerCase(), completer);
  return andThen(values, (all) => ({
    completion: { values: all.slice(0, MAX_VALUES).map(String), total: all.length, hasMore: all.length > MAX_VALUES },
  }));
}

function startingWith(prefix: string, choices: readonly string[]): string[] {
  return choices.filter((choice) => choice.toLowerCase().startsWith(prefix));
}

function referent(
  { type, name, uri }: JsonObject,
  { prompts, resources, templates }: Catalogs,
): Completable | undefined {
  if (type === 'ref/prompt') return prompts.require(name);
  if (type === 'ref/resource') return resources.get(uri) ? undefined : templates.require(uri);
  throw invalidParams('"ref.type" must be ref/prompt or ref/resource');
}
