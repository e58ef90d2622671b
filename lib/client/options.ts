import type { JsonObject } from '../jsonrpc/json.ts';
import type { Version } from '../protocol/revisions.ts';
import type {
  ClientCapabilities,
  CreateMessageParams,
  CreateMessageResult,
  ElicitParams,
  ElicitResult,
  Implementation,
  LogLevel,
  LogMessage,
  Progress,
  Root,
} from '../protocol/types.ts';

/** Answers a question of the server's. `signal` aborts when the answer is no longer wanted. */
export type InputHandler<Params, Result> = (
  params: Params,
  context: { signal: AbortSignal },
) => Result | Promise<Result>;

export type ElicitFormParams = Exclude<ElicitParams, { mode: 'url' }>;
export type ElicitUrlParams = Extract<ElicitParams, { mode: 'url' }>;

export interface ClientOptions {
  /** How the client introduces itself. */
  clientInfo?: Implementation;
  /** Speak this revision, or what a legacy server offers in its place, instead of finding the server's newest. */
  protocolVersion?: Version;
  /** Declared on top of those that follow from the handlers below. */
  capabilities?: ClientCapabilities;
  /** Milliseconds to wait for each answer. Default 60,000; `Infinity` for no limit. */
  timeout?: number;
  /** Aborts connecting. It has no effect on the client afterwards. */
  signal?: AbortSignal;
  /** The largest message to accept. Default 32 MiB. */
  maxMessageBytes?: number;
  /** Whether a server may run a call as a task. Default true. */
  tasks?: boolean;
  /** The least severe log message to ask for. Default `info` with `onLog`, and none without. */
  logLevel?: LogLevel;
  /** The folders that the server may work in. */
  roots?: Root[] | InputHandler<JsonObject, Root[]>;
  /** Fills in a form. Defaults are added for the fields that an accepted form leaves out. */
  onElicit?: InputHandler<ElicitFormParams, ElicitResult>;
  /** Asks the user whether to visit a URL. */
  onElicitUrl?: InputHandler<ElicitUrlParams, ElicitResult>;
  onSample?: InputHandler<CreateMessageParams, CreateMessageResult>;
  onLog?(message: LogMessage): void;
  /** Sees every notification from the server. */
  onNotification?(method: string, params: JsonObject): void;
  /** Hears of what the client survived, such as junk on stdout or a malformed tool. Default `console.warn`. */
  onWarning?(message: string): void;
}

export const CLIENT_OPTIONS: readonly (keyof ClientOptions)[] = [
  'clientInfo',
  'protocolVersion',
  'capabilities',
  'timeout',
  'signal',
  'maxMessageBytes',
  'tasks',
  'logLevel',
  'roots',
  'onElicit',
  'onElicitUrl',
  'onSample',
  'onLog',
  'onNotification',
  'onWarning',
];

export interface RequestOptions {
  /** Cancels the request, which fails with the signal's reason. */
  signal?: AbortSignal;
  /** Milliseconds to wait for the answer, counted again from each report of progress. */
  timeout?: number;
  onProgress?(progress: Progress): void;
  /** Added to the request's `_meta`. */
  meta?: JsonObject;
}
