import type { Awaitable } from '../jsonrpc/awaitable.ts';
import type { JsonObject } from '../jsonrpc/json.ts';
import { FURTHER_METHODS, type MethodRule } from '../protocol/revisions.ts';
import type { TemplateVariables } from '../protocol/uri-template.ts';
import type { Registration } from './catalog.ts';
import { Connection } from './connection.ts';
import type { Context } from './context.ts';
import { type Catalogs, createCatalogs, furtherMethods } from './features.ts';
import { Notices } from './notices.ts';
import {
  type PromptArguments,
  type PromptDefinition,
  type PromptHandler,
  type PromptParameter,
  promptEntry,
} from './prompts.ts';
import type { Registry, Tap, ToolServerOptions } from './registry.ts';
import { type ResourceDefinition, type ResourceHandler, resourceEntry, templateEntry } from './resources.ts';
import { Sealer } from './seal.ts';
import { memoryStore, type Store } from './store.ts';
import { Taps } from './taps.ts';
import type { Peer } from './tool-connection.ts';
import { checkOrder, ToolServer } from './tool-server.ts';
import type { TaskRunner } from './tools.ts';

export interface ServerOptions extends ToolServerOptions {
  /** Seals the state that a client carries between the rounds of a request. By default it is random. */
  secret?: string;
  /** Default: this process's memory. */
  store?: Store;
  /** `tasks()` from `plainwire/tasks`, for tools that have `taskSupport`. */
  tasks?: TaskRunner;
}

export interface ExtensionMethod extends MethodRule {
  handle(params: JsonObject, context: Context): Awaitable<object>;
}

/** A server of tools, resources and prompts, whose handlers may ask questions and whose changes reach clients. */
export class Server extends ToolServer {
  readonly #notices = new Notices();
  readonly #catalogs: Catalogs;
  #extensions: Record<string, JsonObject> | undefined;
  #store: (Store & { flush?(): Promise<unknown> }) | undefined;

  // The registry keeps the other options, and would show the secret to whoever logs a server or a context.
  constructor({ secret, store, tasks, ...options }: ServerOptions) {
    super(options);
    const { registry } = this;
    this.#catalogs = createCatalogs(this.#notices, options.pageSize);
    registry.notices = this.#notices;
    registry.sealer = new Sealer(secret);
    registry.tasks = tasks;
    // All of them, since a tool, a resource or a prompt may be added at any time.
    registry.capabilities = () => ({
      tools: { listChanged: true },
      resources: { listChanged: true, subscribe: true },
      prompts: { listChanged: true },
      completions: {},
      logging: {},
      extensions: this.#extensions,
    });
    registry.serve(FURTHER_METHODS, furtherMethods(this.#catalogs, this.#notices));
    if (store) this.store = store;
    tasks?.attach(this);
  }

  /** Where sessions, tasks and the like are kept. Replace it before serving, if at all. */
  get store(): Store {
    this.#store ??= memoryStore();
    return this.#store;
  }

  set store(store: Store & { join?(notices: Notices, registry: Registry): void }) {
    this.#store = store;
    store.join?.(this.#notices, this.registry);
  }

  /** Adds a resource, or where `uri` is an RFC 6570 template, all those that match it. */
  resource<Uri extends string>(
    uri: Uri,
    definition: ResourceDefinition<keyof TemplateVariables<Uri>>,
    handler: ResourceHandler<TemplateVariables<Uri>>,
  ): Registration {
    checkOrder(uri, definition, handler);
    const rest = [definition as ResourceDefinition, handler] as const;
    const { resources, templates } = this.#catalogs;
    return uri.includes('{') ? templates.add(templateEntry(uri, ...rest)) : resources.add(resourceEntry(uri, ...rest));
  }

  prompt<const List extends readonly PromptParameter[] = readonly PromptParameter[]>(
    name: string,
    definition: PromptDefinition<List>,
    handler: PromptHandler<PromptArguments<List>>,
  ): Registration {
    checkOrder(name, definition, handler);
    return this.#catalogs.prompts.add(promptEntry(name, definition, handler));
  }

  /** Tells the clients that have subscribed to a resource that it has changed. */
  resourceUpdated(uri: string): void {
    this.#notices.announce({ uri });
  }

  /** Watches the text of every message, in both directions. */
  tap(tap: Tap): void {
    this.registry.taps ??= new Taps();
    this.registry.taps.add(tap);
  }

  /** Declares an extension under `capabilities.extensions`, and adds its methods. */
  extension(id: string, settings: JsonObject, methods: Record<string, ExtensionMethod> = {}): void {
    const { registry } = this;
    const taken = Object.keys(methods).find((name) => registry.methods.has(name));
    if (taken) throw new Error(`The server has a method ${taken} already`);
    for (const [name, method] of Object.entries(methods)) registry.methods.set(name, method);
    this.#extensions = { ...this.#extensions, [id]: settings };
  }

  /** Before the process exits: gives running tasks `graceMs` to end, and fails the rest. A listener's `close` calls it. */
  override async drain(graceMs: number): Promise<void> {
    await this.registry.tasks?.drain(graceMs);
    await this.#store?.flush?.();
  }

  override connect(peer: Peer): Connection {
    return new Connection(this.registry, peer);
  }
}

export function createServer(options: ServerOptions): Server {
  return new Server(options);
}
