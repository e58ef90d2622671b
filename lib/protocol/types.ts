// The shapes of MCP as the newest revision has them. shape.ts cuts them down for older ones.
import type { JsonObject } from '../jsonrpc/json.ts';

interface WithMeta {
  _meta?: JsonObject;
}

export interface Icon {
  src: string;
  mimeType?: string;
  sizes?: string[];
  theme?: 'light' | 'dark';
}

export interface Described {
  title?: string;
  description?: string;
  icons?: Icon[];
}

export interface Implementation extends Described {
  name: string;
  version: string;
  websiteUrl?: string;
}

export interface ClientCapabilities {
  elicitation?: { form?: JsonObject; url?: JsonObject };
  sampling?: { context?: JsonObject; tools?: JsonObject };
  roots?: { listChanged?: boolean };
  extensions?: Record<string, JsonObject>;
  experimental?: Record<string, JsonObject>;
}

export interface ServerCapabilities {
  tools?: { listChanged?: boolean };
  resources?: { listChanged?: boolean; subscribe?: boolean };
  prompts?: { listChanged?: boolean };
  completions?: JsonObject;
  logging?: JsonObject;
  extensions?: Record<string, JsonObject>;
  experimental?: Record<string, JsonObject>;
}

export type Speaker = 'user' | 'assistant';

export interface Annotations {
  audience?: Speaker[];
  priority?: number;
  lastModified?: string;
}

interface Annotated extends WithMeta {
  annotations?: Annotations;
}

export interface TextContent extends Annotated {
  type: 'text';
  text: string;
}

export interface MediaContent extends Annotated {
  type: 'image' | 'audio';
  /** Base64. */
  data: string;
  mimeType: string;
}

export interface ResourceLink extends Resource {
  type: 'resource_link';
}

export interface EmbeddedResource extends Annotated {
  type: 'resource';
  resource: ResourceContents;
}

export type Content = TextContent | MediaContent | ResourceLink | EmbeddedResource;

export interface ToolAnnotations {
  title?: string;
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

export interface Tool extends Described, WithMeta {
  name: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  annotations?: ToolAnnotations;
}

export interface CallToolResult extends WithMeta {
  content: Content[];
  structuredContent?: unknown;
  isError?: boolean;
}

export interface Resource extends Described, Annotated {
  uri: string;
  name: string;
  mimeType?: string;
  size?: number;
}

export interface ResourceTemplate extends Omit<Resource, 'uri' | 'size'> {
  uriTemplate: string;
}

export type ResourceContents = WithMeta & { uri: string; mimeType?: string } & ({ text: string } | { blob: string });

export interface CacheHints {
  ttlMs: number;
  cacheScope: 'public' | 'private';
}

export interface ReadResourceResult extends WithMeta, Partial<CacheHints> {
  contents: ResourceContents[];
}

export interface PromptArgument extends Omit<Described, 'icons'> {
  name: string;
  required?: boolean;
}

export interface Prompt extends Described, WithMeta {
  name: string;
  arguments?: PromptArgument[];
}

export interface GetPromptResult extends WithMeta {
  description?: string;
  messages: { role: Speaker; content: Content }[];
}

export interface Completion {
  values: string[];
  total?: number;
  hasMore?: boolean;
}

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

/** From least to most severe. */
export const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface LogMessage {
  level: LogLevel;
  logger?: string;
  data: unknown;
}

export interface SubscriptionFilter {
  toolsListChanged?: boolean;
  promptsListChanged?: boolean;
  resourcesListChanged?: boolean;
  resourceSubscriptions?: string[];
}

export type ElicitParams =
  | { mode?: 'form'; message: string; requestedSchema: JsonObject }
  | { mode: 'url'; message: string; url: string; elicitationId?: string };

export type FormValues = Record<string, string | number | boolean | string[]>;

export interface ElicitResult {
  action: 'accept' | 'decline' | 'cancel';
  content?: FormValues;
}

export type SamplingContent =
  | TextContent
  | MediaContent
  | { type: 'tool_use'; id: string; name: string; input: JsonObject }
  | ({ type: 'tool_result'; toolUseId: string } & CallToolResult);

export interface SamplingMessage extends WithMeta {
  role: Speaker;
  content: SamplingContent | SamplingContent[];
}

export interface CreateMessageParams {
  messages: SamplingMessage[];
  maxTokens: number;
  systemPrompt?: string;
  temperature?: number;
  stopSequences?: string[];
  includeContext?: 'none' | 'thisServer' | 'allServers';
  metadata?: JsonObject;
  modelPreferences?: {
    hints?: { name?: string }[];
    costPriority?: number;
    speedPriority?: number;
    intelligencePriority?: number;
  };
  tools?: Tool[];
  toolChoice?: { mode?: 'auto' | 'required' | 'none' };
}

export interface CreateMessageResult extends SamplingMessage {
  model: string;
  stopReason?: string;
}

export interface Root extends WithMeta {
  uri: string;
  name?: string;
}

export interface ListRootsResult {
  roots: Root[];
}

export type InputRequest =
  | { method: 'elicitation/create'; params: ElicitParams }
  | { method: 'sampling/createMessage'; params: CreateMessageParams }
  | { method: 'roots/list'; params?: JsonObject };

export interface InputRequiredResult {
  resultType: 'input_required';
  inputRequests?: Record<string, InputRequest>;
  requestState?: string;
}
