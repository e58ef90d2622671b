import { join, relative } from 'node:path';
import { isObject } from '../../jsonrpc/json.ts';
import { invalidParams } from '../../protocol/errors.ts';
import type { Prompt, PromptArgument, Server } from '../../server/index.ts';
import type { Footprint } from './footprint.ts';
import { booleanField, firstParagraph, isMarkdownFile, readMarkdown, textField } from './frontmatter.ts';
import { type FolderOptions, type Kind, Living, type ServedFolders } from './living.ts';

interface PromptFile {
  name: string;
  definition: Omit<Prompt, 'name'>;
  body: string;
  /** Each argument, and its text when it is not given. */
  defaults: Map<string, string>;
}

const PLACEHOLDER = /\{\{([^{}\n]+)\}\}/g;

/** Serves each Markdown file under `folders` as a prompt. */
export function addPrompts(server: Server, folders: string | string[], options: FolderOptions = {}): ServedFolders {
  const kind: Kind<PromptFile> = {
    noun: 'prompt',
    *find(root, walk) {
      for (const path of findPrompts(root, walk)) yield [path, (footprint) => readPrompt(path, root, footprint)];
    },
    serve: ({ name, definition }) =>
      server.prompt(name, definition, (args) => {
        const prompt = prompts.get(name);
        if (!prompt) throw invalidParams(`The prompt ${name} is no longer served; list the prompts again`);
        return fill(prompt, args);
      }),
  };
  const prompts: Living<PromptFile> = new Living(kind, folders, options);
  return prompts;
}

function* findPrompts(folder: string, footprint: Footprint): Iterable<string> {
  for (const entry of footprint.list(folder)) {
    const path = join(folder, entry.name);
    if (isMarkdownFile(entry)) yield path;
    else if (entry.isDirectory() && !/^(?:\.|node_modules$)/.test(entry.name)) yield* findPrompts(path, footprint);
    else if (entry.isSymbolicLink() && footprint.stat(path)?.isFolder) footprint.skipLinkedFolder(path);
  }
}

function readPrompt(path: string, root: string, footprint: Footprint): PromptFile {
  const { fields = {}, body } = readMarkdown(path, root, footprint);
  if (!/\S/.test(body)) throw new Error('it has no text to send');
  const defaults = new Map<string, string>();
  const parameters = declaredArguments(fields.arguments ?? []).map((declared): PromptArgument => {
    const argument = isObject(declared) ? declared : { name: declared };
    const name = textField(argument, 'name');
    if (!name || defaults.has(name)) throw new Error('each of "arguments" needs a name of its own');
    defaults.set(name, textField(argument, 'default') ?? '');
    return { name, description: textField(argument, 'description'), required: booleanField(argument, 'required') };
  });
  return {
    name:
      textField(fields, 'name') ??
      relative(root, path)
        .slice(0, -'.md'.length)
        .replace(/[/\\\s]+/g, '-'),
    definition: {
      title: textField(fields, 'title'),
      description: textField(fields, 'description') ?? firstParagraph(body),
      arguments: parameters,
    },
    body: body.replace(/^\n+/, '').trimEnd(),
    defaults,
  };
}

/** People write a list, a mapping from names, or just the names. */
function declaredArguments(declared: unknown): unknown[] {
  if (Array.isArray(declared)) return declared;
  if (!isObject(declared)) return String(declared).split(/[\s,]+/);
  return Object.entries(declared).map(([name, about]) => ({
    ...(isObject(about) ? about : { description: about }),
    name,
  }));
}

/** One pass, so that braces in an argument stay text. Braces around anything but an argument's name stay too. */
function fill({ body, defaults }: PromptFile, args: Record<string, string | undefined>): string {
  return body.replace(PLACEHOLDER, (placeholder, inside: string) => {
    const name = inside.trim();
    return defaults.has(name)
      ? (Object.hasOwn(args, name) && args[name]) || (defaults.get(name) as string)
      : placeholder;
  });
}
