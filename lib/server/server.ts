import type { Awaitable } from '../jsonrpc/awaitable.ts';
import { isObject, type JsonObject } from '../jsonrpc/json.ts';
import type { MethodRule } from '../protocol/revisions.ts';
import type { TemplateVariables } from '../protocol/uri-template.ts';
import type { Registration } from './catalog.ts';
import { Connection, type Peer } from './connection.ts';
import type { Context } from './context.ts';
import {
  type PromptArguments,
  type PromptDefinition,
  type PromptHandler,
  type PromptParameter,
  promptEntry,
} from './prompts.ts';
import { type Middleware, Registry, type ServerOptions, type Tap } from './registry.ts';
import { type ResourceDefinition, type ResourceHandler, resourceEntry, templateEntry } from './resources.ts';
import type { Infer, Schema } from './schemas.ts';
import { memoryStore, type Store } from './store.ts';
import { type ToolDefinition, type ToolHandler, toolEntry } from './tools.ts';

export interface ExtensionMethod extends MethodRule {
  handle(params: JsonObject, context: Context): Awaitable<object>;
}

type WithBigInts<T> = number extends T ? T | bigint : T extends object ? { [Key in keyof T]: WithBigInts<T[Key]> } : T;

/** What a server offers. It does no I/O: a transport serves it, and any number of them may at once. */
export class Server {
  readonly #registry: Registry;
  #store: (Store & { flush?(): Promise<unknown> }) | undefined;

  constructor(options: ServerOptions) {
    this.#registry = new Registry(options);
    if (options.store) this.store = options.store;
    options.tasks?.attach(this);
  }

  /** Where sessions, tasks and the like are kept. Replace it before serving, if at all. */
  get store(): Store {
    this.#store ??= memoryStore();
    return this.#store;
  }

  set store(store: Store & { join?(registry: Registry): void }) {
    this.#store = store;
    store.join?.(this.#registry);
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
    if (definition.taskSupport && !this.#registry.options.tasks) {
      throw new TypeError(`Tool ${name} has taskSupport, so createServer needs tasks: tasks() from plainwire/tasks`);
    }
    return this.#registry.tools.add(toolEntry(name, definition, handler));
  }

  /** Adds a resource, or where `uri` is an RFC 6570 template, all those that match it. */
  resource<Uri extends string>(
    uri: Uri,
    definition: ResourceDefinition<keyof TemplateVariables<Uri>>,
    handler: ResourceHandler<TemplateVariables<Uri>>,
  ): Registration {
    checkOrder(uri, definition, handler);
    const { resources, templates } = this.#registry;
    const rest = [definition as ResourceDefinition, handler] as const;
    return uri.includes('{') ? templates.add(templateEntry(uri, ...rest)) : resources.add(resourceEntry(uri, ...rest));
  }

  prompt<const List extends readonly PromptParameter[] = readonly PromptParameter[]>(
    name: string,
    definition: PromptDefinition<List>,
    handler: PromptHandler<PromptArguments<List>>,
  ): Registration {
    checkOrder(name, definition, handler);
    return this.#registry.prompts.add(promptEntry(name, definition, handler));
  }

  /** Tells the clients that have subscribed to a resource that it has changed. */
  resourceUpdated(uri: string): void {
    this.#registry.notices.announce({ uri });
  }

  /** Wraps every request. The first middleware to be added is the outermost. */
  use(middleware: Middleware): void {
    this.#registry.middleware.push(middleware);
  }

  /** Watches the text of every message, in both directions. */
  tap(tap: Tap): void {
    this.#registry.taps.push(tap);
  }

  /** Declares an extension under `capabilities.extensions`, and adds its methods. */
  extension(id: string, settings: JsonObject, methods: Record<string, ExtensionMethod> = {}): void {
    const registry = this.#registry;
    const taken = Object.keys(methods).find((name) => registry.methods.has(name));
    if (taken) throw new Error(`The server has a method ${taken} already`);
    for (const [name, method] of Object.entries(methods)) registry.methods.set(name, method);
    registry.extensions = { ...registry.extensions, [id]: settings };
  }

  /** Before the process exits: gives running tasks `graceMs` to end, and fails the rest. A listener's `close` calls it. */
  async drain(graceMs: number): Promise<void> {
    await this.#registry.options.tasks?.drain(graceMs);
    await this.#store?.flush?.();
  }

  /** For transports: opens a conversation with one client. */
  connect(peer: Peer): Connection {
    return new Connection(this.#registry, peer);
  }
}

export function createServer(options: ServerOptions): Server {
  return new Server(options);
}

function checkOrder(name: string, definition: unknown, handler: unknown): void {
  if (isObject(definition) && typeof handler === 'function') return;
  throw new TypeError(`${name} needs a definition object and then a handler function`);
}
