import type { Context } from '../../../server/index.ts';
import type { OperationName } from '../api.ts';
import { describe } from '../describe.ts';
import { GatewayError } from '../error.ts';
import type { Gateway } from '../gateway.ts';
import type { DocumentName } from '../locate.ts';
import { fitToBudget } from '../response/budget.ts';
import { hitFor } from '../search/hit.ts';
import { asDict } from '../values.ts';
import type { Reply } from './reply.ts';

/** So many hits also name their optional inputs. */
const DETAILED_HITS = 3;
const MAX_PROBLEMS_SHOWN = 10;

const clamp = (value: number, most: number): number => Math.min(Math.max(Math.floor(Number(value)), 1), most);

const someOf = (problems: string[]): string[] | undefined =>
  problems.length > 0 ? problems.slice(0, MAX_PROBLEMS_SHOWN) : undefined;

export async function search(
  gateway: Gateway,
  args: DocumentName & { query: string; limit?: number; sessionId?: string },
  context: Context,
): Promise<Reply> {
  const api = await gateway.apiToExplore(args, context);
  const hits = api.watch(() =>
    api
      .search(args.query, clamp(args.limit || 25, 100))
      .map((found, at) => hitFor(api, found, gateway.credentials, at < DETAILED_HITS)),
  );
  const { value, cuts } = fitToBudget(api.concealer.inValue(hits), gateway.limits.replyBytes);
  const operations = value as unknown[];
  return {
    fields: {
      ...api.label,
      count: operations.length,
      operations,
      truncated: cuts.length > 0 ? { cuts } : undefined,
      warnings: someOf(api.problems),
      hint:
        hits.length === 0
          ? 'Nothing matched. Try other words, or an empty query to list the first operations.'
          : undefined,
    },
  };
}

export async function describeOperation(
  gateway: Gateway,
  args: DocumentName & OperationName & { depth?: number },
  context: Context,
): Promise<Reply> {
  const api = await gateway.apiToExplore(args, context);
  const { operation } = api.find(args);
  const description = api.watch(() => describe(api, operation, clamp(args.depth || 3, 10), gateway.limits.replyBytes));
  return { fields: { ok: true, ...api.label, ...asDict(api.concealer.inValue(description)) } };
}

export async function refetch(gateway: Gateway, args: DocumentName, context: Context): Promise<Reply> {
  const { label, operations, problems } = await gateway.apiToExplore(args, context, true);
  const cacheMode = gateway.options.cacheDirectory ? 'server-file' : 'memory-only';
  const fields = { ...label, cacheMode, operationCount: operations.length, warnings: someOf(problems) };
  if (label.staleReason)
    throw new GatewayError(label.staleReason, { ...fields, hint: 'The cached copy stays in use.' });
  return { fields: { ok: true, ...fields } };
}
