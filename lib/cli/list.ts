import type { Client } from '../client/client.ts';
import { ProtocolError } from '../client/errors.ts';
import { METHOD_NOT_FOUND, messageOf, RemoteError } from '../jsonrpc/errors.ts';
import { didYouMean } from '../text/suggest.ts';
import { CONVERSATION_FLAGS, converse } from './client/conversation.ts';
import { type Parameter, parameterLabel, promptArguments, schemaParameters } from './client/signatures.ts';
import { asText, oneLine, styled } from './client/terminal.ts';
import { CommandError, defineCommand, EXIT_FAILED, EXIT_OK } from './command.ts';
import { TARGET_HELP } from './target.ts';

const WIDTH = 120;

type Offers = Awaited<ReturnType<typeof readOffers>>;

interface Entry {
  /** What is typed to use it. */
  key: string;
  parameters?: Parameter[];
  remark?: unknown;
  description: unknown;
}

export default defineCommand({
  usage: '[NAME] TARGET',
  about: `Shows what a server offers, or with NAME, all about one tool, prompt or resource.

  plainwire list -- node server.js

${TARGET_HELP}`,
  flags: CONVERSATION_FLAGS,

  async run(invocation) {
    const [name, ...extra] = invocation.operands;
    if (extra.length > 0) throw new CommandError("Give one name at most. A server's command goes last, after --");

    return converse(invocation, async ({ client, terminal, options }) => {
      let exitCode = EXIT_OK;
      const all = await readOffers(client, options.signal, (kind, error) => {
        terminal.note(`Cannot list the ${kind}: ${messageOf(error)}`, 'red');
        exitCode = EXIT_FAILED;
      });
      const offers = name === undefined ? all : only(name, all);
      const { serverInfo, protocolVersion, capabilities, instructions } = client;
      if (invocation.flags.json) {
        terminal.printJson({ serverInfo, protocolVersion, capabilities, instructions, ...offers });
      } else if (name !== undefined) terminal.print(Object.values(sections(offers)).flat().map(inFull).join('\n\n'));
      else terminal.print(overview(client, offers));
      return exitCode;
    });
  },
});

/** A list that the server fails to give does not cost the others. */
async function readOffers(
  client: Client,
  signal: AbortSignal | undefined,
  onFailure: (kind: string, error: Error) => void,
) {
  const { tools: hasTools, resources: hasResources, prompts: hasPrompts } = client.capabilities;
  const read = async <Item>(kind: string, declared: unknown, list: () => Promise<Item[]>) => {
    try {
      return declared ? await list() : [];
    } catch (error) {
      if (!(error instanceof RemoteError || error instanceof ProtocolError)) throw error;
      if (!(error instanceof RemoteError && error.code === METHOD_NOT_FOUND)) onFailure(kind, error);
      return [];
    }
  };
  const [tools, resources, resourceTemplates, prompts] = await Promise.all([
    // A server that declares nothing has usually just forgotten to.
    read('tools', hasTools ?? !(hasResources ?? hasPrompts), () => client.listTools({ signal })),
    read('resources', hasResources, () => client.listResources({ signal })),
    read('resource templates', hasResources, () => client.listResourceTemplates({ signal })),
    read('prompts', hasPrompts, () => client.listPrompts({ signal })),
  ]);
  return { tools, resources, resourceTemplates, prompts };
}

function only(name: string, offers: Offers): Offers {
  const keys = Object.values(sections(offers)).flatMap((entries) => entries.map(({ key }) => key));
  if (!keys.includes(name)) throw new CommandError(`There is no ${JSON.stringify(name)}.${didYouMean(name, keys)}`);
  return {
    tools: offers.tools.filter((tool) => tool.name === name),
    resources: offers.resources.filter(({ uri }) => uri === name),
    resourceTemplates: offers.resourceTemplates.filter(({ uriTemplate }) => uriTemplate === name),
    prompts: offers.prompts.filter((prompt) => prompt.name === name),
  };
}

function sections({ tools, resources, resourceTemplates, prompts }: Offers): Record<string, Entry[]> {
  return {
    Tools: tools.map(({ name, inputSchema, annotations, title, description = title }) => ({
      key: name,
      parameters: schemaParameters(inputSchema),
      remark: annotations?.readOnlyHint ? 'read-only' : annotations?.destructiveHint ? 'destructive' : undefined,
      description,
    })),
    Resources: resources.map(({ uri, mimeType, name, description = name }) => ({
      key: uri,
      remark: mimeType,
      description,
    })),
    'Resource templates': resourceTemplates.map(({ uriTemplate, mimeType, name, description = name }) => ({
      key: uriTemplate,
      remark: mimeType,
      description,
    })),
    Prompts: prompts.map((prompt) => ({
      key: prompt.name,
      parameters: promptArguments(prompt),
      description: prompt.description ?? prompt.title,
    })),
  };
}

function overview({ serverInfo, protocolVersion, instructions }: Client, offers: Offers): string {
  const width = Math.max(40, process.stdout.columns || WIDTH) - 4;
  const server = oneLine(`${asText(serverInfo?.name ?? 'A server')} ${asText(serverInfo?.version)}`);
  const lines = [`${styled(server, 'bold')} (protocol ${protocolVersion})`];
  if (instructions) lines.push(styled(oneLine(instructions, width), 'dim'));
  const filled = Object.entries(sections(offers)).filter(([, entries]) => entries.length > 0);
  if (filled.length === 0) lines.push('', 'It offers no tools, resources or prompts.');
  for (const [title, entries] of filled) {
    lines.push('', `${title}:`);
    for (const entry of entries) {
      const labels = entry.parameters?.map((parameter) => oneLine(parameterLabel(parameter), 60));
      lines.push(`  ${heading(entry, labels ? `(${labels.join(', ')})` : '')}`);
      if (entry.description) lines.push(`    ${styled(oneLine(entry.description, width), 'dim')}`);
    }
  }
  return lines.join('\n');
}

function heading({ key, remark }: Entry, signature = ''): string {
  return `${styled(oneLine(key), 'bold')}${styled(signature)}${remark ? styled(`  [${oneLine(remark)}]`, 'dim') : ''}`;
}

function inFull(entry: Entry): string {
  const indented = (text: unknown, indent: string) =>
    text ? [styled(asText(text).trim()).replace(/^/gm, indent)] : [];
  const parameters = (entry.parameters ?? []).flatMap((parameter) => {
    const fallback = parameter.default === undefined ? '' : ` = ${asText(parameter.default)}`;
    return [`  ${styled(oneLine(parameterLabel(parameter) + fallback))}`, ...indented(parameter.description, '    ')];
  });
  return [
    heading(entry),
    ...indented(entry.description, '  '),
    ...(parameters.length > 0 ? ['', ...parameters] : []),
  ].join('\n');
}
