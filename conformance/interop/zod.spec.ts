import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { connect } from 'plainwire/client';
import { compileSchema } from 'plainwire/schema';
import { z } from 'zod';

test('the zod example publishes JSON Schema, and applies its default', async (t) => {
  // Evaluated in this folder, since zod is not among the root's packages.
  const source = readFileSync(join(import.meta.dirname, '../../docs/examples/zod.js'), 'utf8');
  const args = ['--input-type=module', '--eval', source];
  const client = await connect({ command: process.execPath, args, cwd: import.meta.dirname });
  t.after(() => client.close());
  assert.deepEqual((await client.listTools())[0].inputSchema.properties, {
    name: { type: 'string', default: 'world' },
  });
  assert.equal((await client.callTool('greet')).content[0].text, 'Hello, world');
  assert.match((await client.callTool('greet', { name: 7 })).content[0].text, /name: expected a string, got 7/);
});

test('a zod schema inside JSON Schema is refused, and the JSON Schema that zod gives is not', () => {
  const holding = (a) => ({ type: 'object', properties: { a } });
  assert.throws(() => compileSchema(holding(z.number().min(5))), /got a library's schema/);
  assert.equal(compileSchema(holding(z.toJSONSchema(z.number().min(5)))).test({ a: 1 }), false);
});
