import type { Awaitable } from '../jsonrpc/awaitable.ts';
import type { EndpointLimits } from '../jsonrpc/endpoint.ts';
import type { JsonObject } from '../jsonrpc/json.ts';
import { META_SERVER_INFO } from '../protocol/meta.ts';
import type { Revision } from '../protocol/revisions.ts';
import { shapeItem, shapePrompt, shapeTool } from '../protocol/shape.ts';
import type { CacheHints, Implementation, Prompt, Resource, ResourceTemplate, Tool } from '../protocol/types.ts';
import { Catalog, type Entry } from './catalog.ts';
import type { Caller, Context } from './context.ts';
import { checkLimits } from './limits.ts';
import { CORE_METHODS, type Method } from './methods.ts';
import { type ListName, Notices } from './notices.ts';
import type { PromptEntry } from './prompts.ts';
import type { ResourceEntry, TemplateEntry } from './resources.ts';
import type { Frame } from './results.ts';
import { Sealer } from './seal.ts';
import type { Store } from './store.ts';
import type { TaskRunner, ToolEntry } from './tools.ts';

export interface ServerOptions extends Implementation, EndpointLimits {
  /** Tells a model how to use this server. */
  instructions?: string;
  /** Items in a page of a list. By default a list is one page, since several clients read no further. */
  pageSize?: number;
  /** How long clients may keep lists and resources. Default: `ttlMs` 0 and `cacheScope` private. */
  cache?: Partial<CacheHints>;
  /** Seals the state that a client carries between the rounds of a request. By default it is random. */
  secret?: string;
  /** Default: this process's memory. */
  store?: Store;
  /** `tasks()` from `plainwire/tasks`, for tools that have `taskSupport`. */
  tasks?: TaskRunner;
}

/**
 * Wraps every request. `next()` gives the result, or a promise of it where the handler is asynchronous.
 * Return that or another result, or throw an `RpcError` to refuse.
 */
export type Middleware = (
  request: { method: string; params: JsonObject; context: Context },
  next: () => Awaitable<JsonObject>,
) => Awaitable<JsonObject>;

export interface TappedMessage {
  from: 'client' | 'server';
  /** As it is on the wire: a message, a batch or junk. */
  text: string;
  /** The same object for all the messages of one stdio process, HTTP session or sessionless HTTP exchange. */
  connection: object;
  caller: Caller | undefined;
  /** Whether it travels over HTTP. */
  http: boolean;
}

/** Sees each message before it is handled or sent. If it throws on a request, that request is refused. */
export type Tap = (message: TappedMessage) => void;

/** All that a server offers, compiled once and shared by every connection. */
export class Registry {
  readonly options: ServerOptions;
  readonly info: Implementation;
  /** The `_meta` with which every modern result names the server. */
  readonly signature: JsonObject;
  readonly notices = new Notices();
  sealer: Sealer;
  readonly tools: Catalog<Tool, ToolEntry>;
  readonly resources: Catalog<Resource, ResourceEntry>;
  readonly templates: Catalog<ResourceTemplate, TemplateEntry>;
  readonly prompts: Catalog<Prompt, PromptEntry>;
  readonly methods = new Map<string, Method>(CORE_METHODS);
  readonly middleware: Middleware[] = [];
  readonly textFrames = new Map<Revision, Frame>();
  readonly taps: Tap[] = [];
  extensions: Record<string, JsonObject> | undefined;

  constructor(options: ServerOptions) {
    const { name, version, title, description, icons, websiteUrl, pageSize, maxDepth, maxBatch, maxConcurrent } =
      options;
    if (typeof name !== 'string' || typeof version !== 'string') {
      throw new TypeError('createServer needs a name and a version, as strings');
    }
    if (pageSize !== undefined && !(Number.isInteger(pageSize) && pageSize > 0)) {
      throw new RangeError('pageSize must be a whole number above 0');
    }
    checkLimits({ maxDepth, maxBatch, maxConcurrent });
    this.options = options;
    // Without its absent fields, which would cost time in every result.
    this.info = JSON.parse(JSON.stringify({ name, version, title, description, icons, websiteUrl }));
    this.signature = { [META_SERVER_INFO]: this.info };
    this.sealer = new Sealer(options.secret);

    const catalog = <Listing, E extends Entry<Listing>>(
      noun: string,
      list: ListName,
      shape: (listing: Listing, revision: Revision) => Listing,
      field: string = list,
    ) => new Catalog<Listing, E>({ noun, field, shape, pageSize, changed: () => this.notices.listChanged(list) });
    this.tools = catalog('tool', 'tools', shapeTool);
    this.resources = catalog('resource', 'resources', shapeItem<Resource>);
    this.templates = catalog('resource template', 'resources', shapeItem<ResourceTemplate>, 'resourceTemplates');
    this.prompts = catalog('prompt', 'prompts', shapePrompt);
  }
}
