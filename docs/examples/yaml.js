import { parseYaml, YamlError } from 'plainwire/yaml';

const { staging } = parseYaml(`
defaults: &defaults
  retries: 3
staging:
  <<: *defaults
  account: 9007199254740993
`);
console.log(staging); // { account: 9007199254740993n, retries: 3 }

try {
  parseYaml('title: Use when: x');
} catch (error) {
  if (!(error instanceof YamlError)) throw error;
  console.log(error.line, error.column); // 1 16
}
