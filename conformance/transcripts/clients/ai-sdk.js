// Drives Vercel's client, which has no part of the official SDK in it.
import { createMCPClient, ElicitationRequestSchema } from '@ai-sdk/mcp';
import { Experimental_StdioMCPTransport } from '@ai-sdk/mcp/mcp-stdio';

export const scenesOf = () => ['tour'];

export async function drive(_, target) {
  const transport = target.url ? { type: 'http', url: target.url } : new Experimental_StdioMCPTransport(target);
  const client = await createMCPClient({ transport, capabilities: { elicitation: {} } });
  client.onElicitationRequest(ElicitationRequestSchema, () => ({ action: 'decline' }));
  const tools = await client.tools();
  const call = (name, args = {}) => tools[name].execute(args, { toolCallId: name, messages: [] });
  await call('add', { a: 2, b: 3.5 });
  await Promise.all([call('echo', { text: 'one' }), call('fail')]);
  await call('confirm');
  await client.listResources();
  await client.listResourceTemplates();
  await client.readResource({ uri: 'corpus://pixel' });
  await client.readResource({ uri: 'corpus://absent' }).catch(() => {});
  await client.experimental_listPrompts();
  await client.experimental_getPrompt({ name: 'visit', arguments: { city: 'Lima' } });
  await client.complete({
    ref: { type: 'ref/resource', uri: 'corpus://weather/{city}' },
    argument: { name: 'city', value: 'L' },
  });
  await client.close();
}
