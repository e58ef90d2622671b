import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import type { Registration } from './catalog.ts';
import { type Middleware, Registry, type ToolServerOptions } from './registry.ts';
import type { Infer, Schema } from './schemas.ts';
import type { ServerOptions } from './server.ts';
import { type Peer, ToolConnection } from './tool-connection.ts';
import { type ToolDefinition, type ToolHandler, toolEntry } from './tools.ts';

type WithBigInts<T> = number extends T ? T | bigint : T extends object ? { [Key in keyof T]: WithBigInts<T[Key]> } : T;

/** A server of tools alone. It does no I/O: a transport serves it, and any number of them may at once. */
export class ToolServer {
  protected readonly registry: Registry;

  constructor(options: ToolServerOptions) {
    this.registry = new Registry(options);
  }

  /** Adds a tool. The types of its arguments and of its structured content follow from its schemas. */
  tool<
    const Input extends Schema = JsonObject,
    const Output extends Schema = JsonObject,
    Exact extends boolean = false,
    Args = Infer<Input>,
    Structured = Infer<Output, unknown>,
  >(
    name: string,
    definition: ToolDefinition<Input, Output, Exact>,
    handler: ToolHandler<NoInfer<Exact extends true ? WithBigInts<Args> : Args>, NoInfer<Structured>>,
  ): Registration {
    checkOrder(name, definition, handler);
    if (definition.taskSupport && !this.registry.tasks) {
      throw new TypeError(`Tool ${name} has taskSupport, so createServer needs tasks: tasks() from plainwire/tasks`);
    }
    return this.registry.tools.add(toolEntry(name, definition, handler));
  }

  /** Wraps every request. The first middleware to be added is the outermost. */
  use(middleware: Middleware): void {
    this.registry.middleware.push(middleware);
  }

  /** Before the process exits: waits for whatever outlives its request. */
  drain?(graceMs: number): Promise<void>;

  /** For transports: opens a conversation with one client. */
  connect(peer: Peer): ToolConnection {
    return new ToolConnection(this.registry, peer);
  }
}

/** For the smallest bundle: `createServer` without resources, prompts, questions, change notices or a store. */
export function createToolServer(options: ToolServerOptions): ToolServer {
  if ((options as ServerOptions).store) throw new TypeError('A store needs createServer');
  return new ToolServer(options);
}

export function checkOrder(name: string, definition: unknown, handler: unknown): void {
  if (isObject(definition) && typeof handler === 'function') return;
  throw new TypeError(`${name} needs a definition object and then a handler function`);
}
