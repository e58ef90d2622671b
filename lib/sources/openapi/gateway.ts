import type { Context, Server } from '../../server/index.ts';
import type { Api } from './api.ts';
import { DocumentCache } from './document/cache.ts';
import { GatewayError } from './error.ts';
import { type DocumentName, namedByArgument } from './locate.ts';
import { Locator } from './locator.ts';
import { Network } from './net/network.ts';
import { DEFAULT_LIMITS, type Limits, type OpenApiOptions } from './options.ts';
import { OperatorCredentials } from './request/credentials.ts';
import { Session } from './state/session.ts';

/** What the tools share. */
export class Gateway {
  readonly options: OpenApiOptions;
  readonly limits: Limits;
  readonly network: Network;
  readonly credentials: OperatorCredentials;
  readonly #server: Server;
  readonly #locator: Locator;
  readonly #documents: DocumentCache;

  constructor(server: Server, options: OpenApiOptions) {
    this.options = options;
    this.limits = { ...DEFAULT_LIMITS, ...options.limits };
    this.network = new Network(options);
    this.credentials = new OperatorCredentials(options);
    this.#server = server;
    this.#locator = new Locator(options, this.credentials.inDocument);
    this.#documents = new DocumentCache(this.network, options, this.limits, this.credentials.inDocument);
  }

  async loadOperators(): Promise<void> {
    const source = this.#locator.locate({}, undefined);
    const staleReason = source && (await this.#documents.get(source)).label.staleReason;
    if (staleReason) throw new Error(`${staleReason} (the cached copy is in use)`);
  }

  /** The API that a call is about, if it or its connection or the operator names one. */
  apiIfAny(args: DocumentName, context: Context, refetch?: boolean): Api | Promise<Api> | undefined {
    const source = this.#locator.locate(args, context.http);
    return source && this.#documents.get(source, refetch);
  }

  api(args: DocumentName, context: Context, refetch?: boolean): Api | Promise<Api> {
    const api = this.apiIfAny(args, context, refetch);
    if (api) return api;
    throw new GatewayError('Missing OpenAPI URL.', {
      hint: "Pass the document's address as url, add ?url=... to the MCP address, or set OPENAPI_SPEC_URL on the server.",
    });
  }

  /** `api`, for a tool that needs no state. It still notes an API that an argument names, unless the store is down. */
  async apiToExplore(args: DocumentName & { sessionId?: string }, context: Context, refetch?: boolean): Promise<Api> {
    const api = await this.api(args, context, refetch);
    if (!namedByArgument(args)) return api;
    await this.session(args, context)
      .then((session) => session.noteOrigin(api.origin))
      .catch(() => {});
    return api;
  }

  session({ sessionId }: { sessionId?: string }, context: Context): Promise<Session> {
    return Session.open(this.#server.store, this.limits, context, sessionId);
  }
}
