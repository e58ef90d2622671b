import { type Awaitable, andThen, isPromise } from '../jsonrpc/awaitable.ts';
import { isOwnRpcError, messageOf } from '../jsonrpc/errors.ts';
import { isObject, type JsonObject, parseExact, stringifyExact } from '../jsonrpc/json.ts';
import { INSUFFICIENT_SCOPE, invalidParams, Refusal } from '../protocol/errors.ts';
import { type HeaderParameter, headerParameters, requireHeader, valueAt } from '../protocol/headers.ts';
import { textContent } from '../protocol/shape.ts';
import type { CallToolResult, Described, Tool, ToolAnnotations } from '../protocol/types.ts';
import { readArguments } from './arguments.ts';
import { Asking } from './asking.ts';
import type { Entry } from './catalog.ts';
import type { Context, RequestContext } from './context.ts';
import { dataAsText, TextResult } from './results.ts';
import { Mismatch, PreparedSchema, type Schema } from './schemas.ts';
import type { Server } from './server.ts';

export interface ToolDefinition<Input = Schema, Output = Schema, Exact = boolean> extends Described {
  /** Published as it is. Default: any object. */
  inputSchema?: Input;
  outputSchema?: Output;
  annotations?: ToolAnnotations;
  _meta?: JsonObject;
  /** The schema to enforce, where the one that clients can digest says something else. `true` enforces nothing. */
  validateAgainst?: JsonObject | true;
  /** Integers beyond ±(2^53 − 1) reach the handler as bigints, instead of being refused. */
  exactNumbers?: Exact;
  /** Other names that call it, which are not listed. */
  aliases?: readonly string[];
  /** The OAuth scopes that a caller over HTTP must hold, all of them. */
  scopes?: readonly string[];
  /** Whether it may run as a task, or must. The server needs the `tasks` option. */
  taskSupport?: 'optional' | 'required';
}

/** Where there is structured content, `content` may be left out: it becomes that data as JSON text. */
export type ToolResult<Structured = unknown> = Partial<CallToolResult> & { structuredContent?: Structured };

export type ToolHandler<Args = JsonObject, Structured = unknown> = (
  args: Args,
  context: Context,
  // biome-ignore lint/suspicious/noConfusingVoidType: a tool with nothing to say returns nothing
) => Awaitable<string | ToolResult<Structured> | Asking | void>;

export interface ToolEntry extends Entry<Tool> {
  listing: Tool;
  input: PreparedSchema;
  output: PreparedSchema | undefined;
  headers: HeaderParameter[];
  exactNumbers: boolean;
  scopes: readonly string[] | undefined;
  taskSupport: ToolDefinition['taskSupport'];
  handler: ToolHandler<never>;
}

/** Runs the tools that have `taskSupport`. It is an option so that other servers do not carry its code. */
export interface TaskRunner {
  attach(server: Server): void;
  /** The result of the call, or nothing where it is to run as a plain one. */
  start(tool: ToolEntry, enter: EnterTool, context: RequestContext): Awaitable<object> | undefined;
  drain(graceMs: number): Promise<void>;
}

/** Runs a tool's handler once, on arguments that have been checked. */
export type EnterTool = (context: RequestContext) => Awaitable<CallToolResult | Asking>;

export function toolEntry(name: string, definition: ToolDefinition, handler: ToolHandler<never>): ToolEntry {
  const { title, description, icons, annotations, _meta, validateAgainst, scopes, taskSupport } = definition;
  let field = 'inputSchema';
  try {
    const published = new PreparedSchema(definition.inputSchema ?? { type: 'object', properties: {} }, 'input');
    const inputSchema = published.json as JsonObject;
    if (inputSchema.type !== 'object') throw new TypeError('its root must have "type": "object"');
    const headers = headerParameters(inputSchema);
    field = 'validateAgainst';
    const input = validateAgainst ? new PreparedSchema(validateAgainst, 'input') : published;
    field = 'outputSchema';
    const output = definition.outputSchema && new PreparedSchema(definition.outputSchema, 'output');
    const outputSchema = output?.json as JsonObject | undefined;
    const listing = { name, title, description, inputSchema, outputSchema, annotations, icons, _meta };
    const keys = [name, ...(definition.aliases ?? [])];
    const exactNumbers = definition.exactNumbers === true;
    return { keys, listing, input, output, headers, exactNumbers, scopes, taskSupport, handler };
  } catch (cause) {
    throw new TypeError(`The ${field} of tool ${name} is not valid: ${messageOf(cause)}`, { cause });
  }
}

export function callTool(params: JsonObject, context: RequestContext): Awaitable<object> {
  const { registry } = context.connection;
  const tool = registry.tools.require(params.name);
  if (context.http) admit(tool, params.arguments, context);
  const { hasBigInts } = context.call.arrival;
  return andThen(readArguments(tool.input, params.arguments, tool.exactNumbers, hasBigInts), (args) => {
    if (args instanceof Mismatch) return refuseArguments(tool, args, context);
    const enter: EnterTool = (entered) => enterTool(tool, args, entered);
    return (
      (tool.taskSupport && registry.tasks?.start(tool, enter, context)) ||
      context.connection.converse(context, enter, failure)
    );
  });
}

/** The checks that only HTTP has. On stdio, whoever started the process may do all that it can. */
function admit({ scopes, headers }: ToolEntry, args: unknown, { caller, http, terms }: RequestContext): void {
  requireScopes(scopes, caller);
  if (http && terms.revision.era === 'modern') {
    for (const { header, path } of headers) requireHeader(http, header, valueAt(args, path));
  }
}

export function requireScopes(scopes: ToolEntry['scopes'], caller: Context['caller']): void {
  if (scopes?.some((scope) => !caller?.scopes.includes(scope))) {
    throw new Refusal(403, INSUFFICIENT_SCOPE, `This tool needs a token with the scopes ${scopes.join(' ')}`, {
      scopes,
    });
  }
}

function refuseArguments({ listing }: ToolEntry, { message }: Mismatch, { terms }: RequestContext): CallToolResult {
  const text = `Invalid arguments for ${listing.name}:\n${message}`;
  if (terms.revision.badArguments === 'error') throw invalidParams(text);
  return { content: [textContent(text)], isError: true };
}

function enterTool(tool: ToolEntry, args: unknown, context: RequestContext): Awaitable<CallToolResult | Asking> {
  try {
    const returned = tool.handler(args as never, context);
    if (!isPromise(returned)) return toResult(tool, returned);
    return returned.then((value) => toResult(tool, value)).then(undefined, failure);
  } catch (error) {
    return failure(error);
  }
}

/** A tool that throws has failed, which the model should see. Only an RpcError is a fault in the protocol. */
function failure(error: unknown): CallToolResult {
  if (isOwnRpcError(error)) throw error;
  return { content: [textContent(messageOf(error))], isError: true };
}

function toResult({ output }: ToolEntry, returned: unknown): CallToolResult | Asking {
  if (returned instanceof Asking) return returned;
  const result = asToolResult(returned);
  if (!output || result.isError) return result;
  if (result.structuredContent === undefined)
    throw new TypeError('The tool has an outputSchema, but gave no structuredContent');
  // What counts is the data as it is sent, in which a Date, for one, has become a string.
  const mismatch =
    output.mismatch(result.structuredContent) && output.mismatch(parseExact(stringifyExact(result.structuredContent)));
  if (mismatch) throw new TypeError(`The tool's output does not match its outputSchema:\n${mismatch.message}`);
  return result;
}

function asToolResult(returned: unknown): CallToolResult {
  if (typeof returned === 'string') return new TextResult(returned);
  if (returned === undefined) return { content: [] };
  if (isObject(returned)) {
    const { content, structuredContent } = returned;
    if (Array.isArray(content)) return returned as unknown as CallToolResult;
    if (content === undefined && structuredContent !== undefined) {
      return { ...returned, content: [dataAsText(structuredContent)] };
    }
  }
  throw new TypeError('A tool must return a string, { content: [...] } or { structuredContent }');
}
