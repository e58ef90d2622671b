// For --import: names on stderr each Node module that the program loads, or has code to load on first use.
import { readFileSync, writeSync } from 'node:fs';
import { registerHooks } from 'node:module';

const report = (name) => writeSync(2, `loads ${name}\n`);

registerHooks({
  resolve(specifier, context, next) {
    const resolved = next(specifier, context);
    if (resolved.url.startsWith('node:')) report(resolved.url);
    else {
      const code = readFileSync(new URL(resolved.url), 'utf8');
      for (const [, name] of code.matchAll(/\(["'](node:[\w/]+)["']\)/g)) report(name);
    }
    return resolved;
  },
});
