// The client that the official suite runs.
import { connect } from 'plainwire/client';

const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;

// A legacy revision is left for the client to find. The modern one is named, since a suite that is slow to answer the
// probe would be sent `initialize` too, and would count that as a modern request without its metadata.
const modern = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION === '2026-07-28';

const client = await connect({
  protocolVersion: modern ? '2026-07-28' : undefined,
  url: process.argv.at(-1),
  roots: [],
  onElicit: ({ requestedSchema }) => ({
    action: 'accept',
    content: requestedSchema.properties.confirmed ? { confirmed: true } : {},
  }),
  onSample: () => ({ role: 'assistant', model: 'none', content: { type: 'text', text: '' } }),
  onWarning() {},
});

const tools = await client.listTools();
const callEach = (args) => Promise.all(tools.map(({ name }) => client.callTool(name, args)));

const SCENARIOS = {
  tools_call: () => callEach({ a: 2, b: 3 }),
  'elicitation-sep1034-client-defaults': callEach,
  'sse-retry': callEach,
  'sep-2322-client-request-state': callEach,
  'http-invalid-tool-headers': () => callEach({ region: 'us-west1' }),
  async 'http-custom-headers'() {
    for (const call of JSON.parse(context).toolCalls) await client.callTool(call.name, call.arguments);
  },
  async 'http-standard-headers'() {
    await callEach();
    for (const { uri } of await client.listResources()) await client.readResource(uri);
    for (const { name } of await client.listPrompts()) await client.getPrompt(name);
  },
  'json-schema-2020-12-preservation': () =>
    client.callTool('json_schema_echo', {
      schema: tools.find(({ name }) => name === 'json_schema_2020_12_tool').inputSchema,
    }),
};

await SCENARIOS[scenario]?.();
await client.close();
