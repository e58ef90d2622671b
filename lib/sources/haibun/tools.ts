import { messageOf } from '../../jsonrpc/errors.ts';
import type { JsonObject } from '../../jsonrpc/json.ts';
import type { Server, ToolResult } from '../../server/index.ts';
import type { StepRunner } from './live-world.ts';
import type { Step } from './steps.ts';
import { aliasesOf } from './versions.ts';

export function addStepTools(server: Server, steps: Step[], runner: StepRunner): void {
  const names = new Set(steps.map(({ name }) => name));
  for (const step of steps) {
    const { name, title, description, inputSchema } = step;
    const aliases = aliasesOf(name).filter((alias) => !names.has(alias));
    server.tool(name, { title, description, inputSchema, aliases }, async (input, { signal }) => {
      try {
        const result = await runner.call(step, input, signal);
        return reply(step, input, { result, success: result.ok });
      } catch (error) {
        return reply(step, input, { error: messageOf(error), success: false });
      }
    });
  }
}

function reply({ actionName, stepperName }: Step, input: JsonObject, outcome: JsonObject): ToolResult {
  const text = JSON.stringify({ stepName: actionName, stepperName, input, ...outcome }, undefined, 2);
  return { content: [{ type: 'text', text }], ...(!outcome.success && { isError: true }) };
}
