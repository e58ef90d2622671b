import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

const root = join(import.meta.dirname, '../..');
const read = (path) => readFileSync(join(root, path), 'utf8');
const manual = readdirSync(join(root, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const pages = ['README.md', 'CHANGELOG.md', ...manual];

const prose = (page) => read(page).replace(/^(`{3,}).*?^\1/gms, '');
const anchors = (page) =>
  [...prose(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('each example in a page is an excerpt of the file that it names', () => {
  let examples = 0;
  for (const page of pages) {
    for (const [, file, , block] of read(page).matchAll(/<!-- example: (\S+) -->\n(`{3,}).*?\n(.*?)^\2$/gms)) {
      assert.ok(read(`docs/examples/${file}`).includes(block), `${page} differs from ${file}`);
      examples++;
    }
  }
  assert.ok(examples > 20);
});

test('every link leads to a file, and to a heading in it', () => {
  const broken = pages.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(join(root, target)) && (!anchor || anchors(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  assert.deepEqual(broken, []);
});

test('the README leads to every page', () => {
  assert.deepEqual(
    manual.filter((page) => !read('README.md').includes(`(${page})`)),
    [],
  );
});
