// The official clients, each calling as one person and keeping a list of the notices that it gets.
import * as v2 from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import * as v1 from '@modelcontextprotocol/sdk/client/index.js';
import * as v1Http from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';

export const KINDS = {
  'SDK 1.32': { sdk: { ...v1, ...v1Http }, elicitation: ElicitRequestSchema },
  'SDK 2.6, legacy': { sdk: v2, elicitation: 'elicitation/create', mode: 'legacy' },
  'SDK 2.6, modern': { sdk: v2, elicitation: 'elicitation/create', mode: 'auto' },
};
export const [LEGACY, , MODERN] = Object.keys(KINDS);

export async function connectAs(t, fleet, kind, name) {
  const { sdk, elicitation, mode } = KINDS[kind];
  const tasks = kind === MODERN ? new TasksClientExtension() : undefined;
  const options = { capabilities: { elicitation: {} }, versionNegotiation: { mode }, extensions: tasks && [tasks] };
  const client = new sdk.Client({ name, version: '1.0.0' }, options);
  const user = {
    name,
    client,
    tasks,
    notices: [],
    /** The status of the answer to each GET. */
    gets: [],
    say: () => `${name}'s word`,
    async call(tool, args, requestOptions) {
      const params = { name: tool, arguments: args };
      const result = await (mode
        ? client.callTool(params, requestOptions)
        : client.callTool(params, undefined, requestOptions));
      if (result.isError) throw new Error(result.content[0].text);
      return result.structuredContent ?? JSON.parse(result.content[0].text);
    },
    startTask: async (tool, args) => (await tasks.callTool({ name: tool, arguments: args })).task.taskId,
    /** Answers the task's questions until it has ended. */
    finishTask: (taskId) =>
      tasks.waitFor(taskId, {
        async onUpdate({ inputRequests = {} }) {
          for (const key in inputRequests) await tasks.update(taskId, { [key]: await answer() });
        },
      }),
    async runTask(tool, args) {
      const { result, error } = await user.finishTask(await user.startTask(tool, args));
      if (error) throw new Error(error.message);
      return result.structuredContent;
    },
    follow: (uri) =>
      tasks
        ? client.listen({ toolsListChanged: true, resourceSubscriptions: [uri] })
        : client.subscribeResource({ uri }),
  };
  const answer = async () => ({ action: 'accept', content: { word: await user.say() } });
  client.setRequestHandler(elicitation, answer);
  client.fallbackNotificationHandler = async ({ method, params }) => void user.notices.push(params?.uri ?? method);
  user.transport = new sdk.StreamableHTTPClientTransport(new URL(fleet.url), {
    requestInit: { headers: { authorization: `Bearer ${fleet.tokenOf(name)}` } },
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (init.method === 'GET') user.gets.push(response.status);
      return response;
    },
  });
  t.after(() => client.close());
  await client.connect(user.transport);
  return user;
}
