import { z } from 'zod';

const record = z.object({
  id: z.int(),
  name: z.string().min(1),
  status: z.enum(['draft', 'live']),
  tags: z.array(z.string()),
  stock: z.object({ count: z.int().min(0), price: z.number() }),
});

export const schemas = {
  add: z.object({ a: z.number(), b: z.number() }),
  echo: z.object({ text: z.string() }),
  total: z.object({ records: z.array(record) }),
  count: z.object({ count: z.number() }),
  search: () => z.object({ query: z.string().describe('What to look for'), limit: z.number().optional() }),
};
