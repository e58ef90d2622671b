import type { LocalServer } from '../transport/client/local.ts';
import { checkWith, rulesFor } from './check.ts';
import { findingsText, toolsText } from './report/text.ts';
import { NOVEMBER } from './rule.ts';

/** What clients will make of the tools of a server in this program, as text. It only lists them. */
export async function clientWarnings(server: LocalServer): Promise<string> {
  const rules = rulesFor(undefined).filter(({ id, client, probe }) => id === 'tools-list' || (client && !probe));
  const report = await checkWith(rules, server, { revisions: [NOVEMBER] });
  const warnings = findingsText(report);
  const size = report.tools ? toolsText(report.tools) : 'no tools';
  return [...warnings, `The server has ${size}${warnings.length > 0 ? '' : ', and no client warnings'}`].join('\n\n');
}
