import type { Finding, Report } from '../types.ts';
import { exchangeLines, groupBy, safe } from './text.ts';

/** XML has no way to write a lone surrogate, U+FFFE or U+FFFF. `safe` has taken the control characters. */
const xml = (text: string) =>
  text.replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd').replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);

const testcase = (name: string, inside = '') =>
  `    <testcase classname="plainwire.check" name="${xml(safe(name))}">${inside}</testcase>`;

function outcome(finding: Finding): string {
  const { fails, accepted, level, fix, link } = finding;
  const message = xml(safe(finding.message));
  const detail = xml([...exchangeLines(finding), `Fix: ${fix}`, link].join('\n'));
  if (fails) return `<failure type="${level}" message="${message}">${detail}</failure>`;
  return `${accepted ? '<skipped message="accepted"/>' : ''}<system-out>${level}: ${message}\n${detail}</system-out>`;
}

/** JUnit XML with a case for each finding, and one for each rule that has none. Warnings pass, with their text. */
export function junitReport({ server, findings, rules, problem }: Report): string {
  const broken = groupBy(findings, ({ rule }) => rule);
  const cases = [
    ...findings.map((finding) => testcase(finding.id, outcome(finding))),
    ...(problem
      ? [testcase('connection', `<error message="${xml(safe(problem))}"/>`)]
      : rules.filter((rule) => !broken.has(rule)).map((rule) => testcase(rule))),
  ];
  const tally = (flag: 'fails' | 'accepted') => findings.filter((finding) => finding[flag]).length;
  const counts = `tests="${cases.length}" failures="${tally('fails')}" errors="${problem ? 1 : 0}" skipped="${tally('accepted')}"`;
  return `<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="${xml(safe(server?.name ?? 'plainwire check'))}" ${counts}>
${cases.join('\n')}
  </testsuite>
</testsuites>
`;
}
