import { type Awaitable, andThen } from '../jsonrpc/awaitable.ts';
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import { invalidParams } from '../protocol/errors.ts';
import { textContent } from '../protocol/shape.ts';
import type { GetPromptResult, Prompt, PromptArgument } from '../protocol/types.ts';
import { Asking, converse } from './asking.ts';
import type { Entry } from './catalog.ts';
import type { Completable, Completer } from './completion.ts';
import type { Context, RequestContext } from './context.ts';
import type { Catalogs } from './features.ts';

export interface PromptParameter extends PromptArgument {
  complete?: Completer;
}

export interface PromptDefinition<List = readonly PromptParameter[]> extends Omit<Prompt, 'name' | 'arguments'> {
  arguments?: List;
}

export type PromptArguments<List extends readonly PromptParameter[]> = {
  [P in List[number] as P extends { required: true } ? P['name'] : never]: string;
} & { [P in List[number] as P['name']]?: string };

/** A string becomes one message from the user. */
export type PromptHandler<Args = Record<string, string>> = (
  args: Args,
  context: Context,
) => Awaitable<string | GetPromptResult | Asking>;

export interface PromptEntry extends Entry<Prompt>, Completable {
  listing: Prompt;
  handler: PromptHandler<never>;
}

export function promptEntry(name: string, definition: PromptDefinition, handler: PromptHandler<never>): PromptEntry {
  const completers = new Map<string, Completer | undefined>();
  const listed = definition.arguments?.map(({ complete, ...argument }) => {
    if (typeof argument.name !== 'string' || completers.has(argument.name)) {
      throw new TypeError(`Each argument of prompt ${name} needs a name of its own`);
    }
    completers.set(argument.name, complete);
    return argument;
  });
  return { keys: [name], listing: { name, ...definition, arguments: listed }, completers, handler };
}

export function getPrompt(params: JsonObject, context: RequestContext, { prompts }: Catalogs): Awaitable<object> {
  const { listing, handler } = prompts.require(params.name);
  const args = readStrings(params.arguments);
  const absent = listing.arguments?.filter(({ name, required }) => required && !Object.hasOwn(args, name)) ?? [];
  if (absent.length > 0) {
    throw invalidParams(`Prompt ${listing.name} needs the arguments ${absent.map(({ name }) => name).join(', ')}`);
  }
  return converse(context, () =>
    andThen(handler(args as never, context), (returned): GetPromptResult | Asking => {
      if (typeof returned === 'string') {
        return { description: listing.description, messages: [{ role: 'user', content: textContent(returned) }] };
      }
      if (returned instanceof Asking || (isObject(returned) && Array.isArray(returned.messages))) return returned;
      throw new TypeError('A prompt must return a string or { messages: [...] }');
    }),
  );
}

/** The arguments of a prompt or a completion, which are all strings. */
export function readStrings(sent: unknown): Record<string, string> {
  const args = sent ?? {};
  if (!isObject(args)) throw invalidParams('"arguments" must be an object');
  for (const name in args) {
    if (typeof args[name] !== 'string') throw invalidParams(`The argument ${name.slice(0, 200)} must be a string`);
  }
  return args as Record<string, string>;
}
