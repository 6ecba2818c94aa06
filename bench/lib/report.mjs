// Turns figures into rows, for the terminal and for docs/performance.md.
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus, totalmem, type } from 'node:os';
import { fromRoot } from './programs.mjs';

/**
 * @typedef {object} Figure
 * @property {string} what
 * @property {number} value
 * @property {string} unit
 * @property {[name: string, value: number]} [baseline] In the same unit, from the same run.
 * @property {{most?: number, mostRatio?: number, leastRatio?: number}} [target] A ratio is to the baseline.
 * @property {number} [cpuUs] CPU time an event.
 * @property {number} [peakMb]
 * @property {number} [mostMb]
 */

const PAGE = fromRoot('docs/performance.md');
const FIGURES = /(<!-- figures -->\n)[\s\S]*(<!-- \/figures -->)/;
const COLUMNS = ['Workload', 'What', 'Measured', 'Baseline', 'Ratio', 'Target', 'CPU an event', 'Peak memory'];

export function numeral(value) {
  return value.toLocaleString('en-US', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 2 });
}

/** A cell for each of `COLUMNS`. */
export function rowOf(name, { what, value, unit, baseline, target, cpuUs, peakMb, mostMb }) {
  const ratio = baseline && value / baseline[1];
  const { most, mostRatio, leastRatio } = target ?? {};
  const verdict = (text, isMet) => (isMet ? text : `${text} **missed**`);
  const goal =
    (most && verdict(`≤ ${numeral(most)} ${unit}`, value <= most)) ??
    (mostRatio && verdict(`≤ ${mostRatio}×`, ratio <= mostRatio)) ??
    (leastRatio && verdict(`≥ ${leastRatio}×`, ratio >= leastRatio));
  return [
    `\`${name}\``,
    what,
    `${numeral(value)} ${unit}`,
    baseline && `${baseline[0]}: ${numeral(baseline[1])}`,
    baseline?.[1] && `${numeral(ratio)}×`,
    goal,
    cpuUs && `${numeral(cpuUs)} µs`,
    peakMb && verdict(`${numeral(peakMb)} MB`, !(peakMb > mostMb)),
  ].map((cell) => cell || '');
}

export function lineOf([name, what, ...cells]) {
  const widths = [18, 20, 7, 10, 9, 7];
  const figures = cells.map((cell, index) => cell.padStart(widths[index]));
  return `${name.padEnd(22)}${figures.join(' ')}  ${what}`.replace(/`|\*\*/g, '');
}

function tableOf(rows) {
  const used = COLUMNS.flatMap((_, index) => (rows.some((row) => row[index]) ? [index] : []));
  const line = (row) => `| ${used.map((index) => row[index]).join(' | ')} |`;
  return [COLUMNS, COLUMNS.map(() => '---'), ...rows].map(line).join('\n');
}

/** `sections` are `{ title, rows }`. */
export function writePage(sections) {
  const machine = `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${type()}`;
  const text = [
    `Measured with \`npm run bench -- --write\` on ${machine}, Node ${process.versions.node}.`,
    ...sections.map(({ title, rows }) => `### ${title}\n\n${tableOf(rows)}`),
  ].join('\n\n');
  const page = readFileSync(PAGE, 'utf8');
  if (!FIGURES.test(page)) throw new Error(`${PAGE} has lost the markers around its figures`);
  writeFileSync(
    PAGE,
    page.replace(FIGURES, (_, open, close) => `${open}\n${text}\n\n${close}`),
  );
}
