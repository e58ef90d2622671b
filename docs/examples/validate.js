import { compileSchema } from 'plainwire/schema';

const order = compileSchema({
  type: 'object',
  properties: { sku: { type: 'string' }, quantity: { type: 'integer', minimum: 1 } },
  required: ['sku', 'quantity'],
  additionalProperties: false,
});

console.log(order.test({ sku: 'A-1', quantity: 2 }));
for (const { path, message } of order.explain({ SKU: 'A-1', quantity: 0 })) console.log(`${path}: ${message}`);
console.log(order.revive({ sku: '42', quantity: '2' }, JSON.parse));
