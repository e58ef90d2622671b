// Preloaded under c8: makes a process run lib/ where it asks for dist/, so that the coverage is that of the source.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) {
  await import('tsx');
  register(import.meta.url);
}

export async function resolve(specifier, context, next) {
  const resolved = await next(specifier, context);
  const source = resolved.url
    .replace(/\/dist\/haibun\/([\w-]+)\.js$/, '/lib/sources/haibun/$1.ts')
    .replace(/\/dist\/plainwire\.js$/, '/bin/plainwire.ts');
  return source === resolved.url ? resolved : next(source, context);
}
