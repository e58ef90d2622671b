// What a `Server` offers besides tools: its other catalogs, and the methods that read them.
import type { FURTHER_METHODS } from '../protocol/revisions.ts';
import { shapeItem, shapePrompt, shapePromptResult, shapeReadResult } from '../protocol/shape.ts';
import type { Resource, ResourceTemplate } from '../protocol/types.ts';
import { type Catalog, createCatalog } from './catalog.ts';
import { complete } from './completion.ts';
import type { ServerContext } from './connection.ts';
import { listOf, type Method } from './methods.ts';
import type { ListName, Notices } from './notices.ts';
import { getPrompt, type PromptEntry } from './prompts.ts';
import { type ResourceEntry, readResource, type TemplateEntry } from './resources.ts';
import { listen, subscribe, unsubscribe } from './subscriptions.ts';

export interface Catalogs {
  resources: Catalog<ResourceEntry>;
  templates: Catalog<TemplateEntry>;
  prompts: Catalog<PromptEntry>;
}

export function createCatalogs(notices: Notices, pageSize: number | undefined): Catalogs {
  const options = (noun: string, list: ListName, field: string = list) => ({
    noun,
    field,
    pageSize,
    changed: () => notices.listChanged(list),
  });
  return {
    resources: createCatalog(shapeItem<Resource>, options('resource', 'resources')),
    templates: createCatalog(
      shapeItem<ResourceTemplate>,
      options('resource template', 'resources', 'resourceTemplates'),
    ),
    prompts: createCatalog(shapePrompt, options('prompt', 'prompts')),
  };
}

export function furtherMethods(catalogs: Catalogs, notices: Notices): Record<keyof typeof FURTHER_METHODS, Method> {
  return {
    'subscriptions/listen': { handle: (params, context: ServerContext) => listen(params, context, notices) },
    'resources/subscribe': { handle: subscribe },
    'resources/unsubscribe': { handle: unsubscribe },
    'resources/list': listOf(catalogs.resources),
    'resources/templates/list': listOf(catalogs.templates),
    'resources/read': { handle: (params, context) => readResource(params, context, catalogs), shape: shapeReadResult },
    'prompts/list': listOf(catalogs.prompts),
    'prompts/get': { handle: (params, context) => getPrompt(params, context, catalogs), shape: shapePromptResult },
    'completion/complete': { handle: (params, context) => complete(params, context, catalogs) },
  };
}
