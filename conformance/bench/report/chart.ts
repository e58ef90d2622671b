import { bestPeer } from '../harness/measure.ts';
import type { Row } from '../row.ts';
import { figure } from './table.ts';

const PANEL = { width: 440, height: 96, labels: 110, bar: 250 };
const escapeXml = (text: string) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

function panel(row: Row, index: number) {
  const bars = [
    ['plainwire', row.results.plainwire, '#0969da'],
    [...(bestPeer(row) ?? ['', 0]), '#bc4c00'],
    ['floor', row.results.floor, '#afb8c1'],
  ].filter(([, value]) => value) as [string, number, string][];
  const longest = Math.max(...bars.map(([, value]) => value));
  const lines = bars.map(([name, value, colour], line) => {
    const y = 24 + line * 19;
    const width = Math.max(1, Math.round((value / longest) * PANEL.bar));
    return [
      `<text y="${y + 12}">${escapeXml(name)}</text>`,
      `<rect x="${PANEL.labels}" y="${y}" width="${width}" height="15" rx="2" fill="${colour}"/>`,
      `<text x="${PANEL.labels + width + 6}" y="${y + 12}">${figure(value)}</text>`,
    ].join('');
  });
  const heading = `<tspan font-weight="600">${escapeXml(row.work)}</tspan> (${row.unit}, ${row.better} is better)`;
  const position = `${16 + (index % 2) * PANEL.width} ${12 + Math.floor(index / 2) * PANEL.height}`;
  return `<g transform="translate(${position})">\n<text y="14">${heading}</text>\n${lines.join('\n')}\n</g>`;
}

/** An SVG with a panel for each row: ours, the best peer and the floor. */
export function chart(rows: Row[]) {
  const [width, height] = [2 * PANEL.width + 16, Math.ceil(rows.length / 2) * PANEL.height + 16];
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12" fill="#1f2328">
<title>plainwire beside the best peer and the floor</title>
<rect width="100%" height="100%" fill="#fff"/>
${rows.map(panel).join('\n')}
</svg>
`;
}
