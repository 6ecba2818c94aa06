// The benchmark suite. README.md beside this file says how to run it, and docs/performance.md how it measures.
import { parseArgs } from 'node:util';
import { commands } from './groups/commands.mjs';
import { daemon } from './groups/daemon.mjs';
import { growth } from './groups/growth.mjs';
import { million } from './groups/million.mjs';
import { loggers, transforms, wakes } from './groups/plugins.mjs';
import { sources } from './groups/sources.mjs';
import { workspaces } from './groups/workspaces.mjs';
import { lineOf, rowOf, writePage } from './lib/report.mjs';
import { inScope } from './lib/scope.mjs';

/** A workload gets its own scope and its group's, and gives a figure or several. */
const GROUPS = { daemon, sources, transforms, wakes, workspaces, loggers, commands, growth, million };

/** The workloads whose figures `--write` puts in docs/performance.md: those that someone would size a machine by. */
const PUBLISHED = [
  'one-route',
  'wide',
  'pipeline',
  'payload-1mb',
  'postgres',
  'latency',
  'apply-large',
  'jq',
  'script',
  'existing-workspace',
  'plan-small',
  'hook',
  'plan-large',
  'plan-large-cold',
  'plan-base',
  'reach-all',
  'ci-comment',
  'replay',
  'million-run',
  'restart',
  'idle',
  'million-status',
  'million-why',
  'retention',
];

const flag = { type: 'boolean' };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { quick: flag, write: flag, list: flag },
});
const chosen = values.write ? PUBLISHED : positionals;
const names = Object.entries(GROUPS).map(([name, { workloads }]) => [name, ...Object.keys(workloads)]);
const unknown = chosen.find((name) => !names.flat().includes(name));
if (values.list || unknown) {
  for (const [group, ...workloads] of names) console.log(`${group}: ${workloads.join(' ')}`);
  stop(unknown && `No group or workload is named "${unknown}".`);
}
if (values.write && (values.quick || positionals.length > 0)) stop('--write chooses its own workloads, at full size.');

const sections = [];
if (values.quick) await Promise.all(Object.entries(GROUPS).map(runGroup));
else for (const group of Object.entries(GROUPS)) await runGroup(group);
if (values.write) writePage(sections.filter(({ rows }) => rows.length > 0));
console.log(`Took ${Math.round(process.uptime())} s.`);

/** A workload that breaks fails the run. A missed target does not: it may be the machine's doing. */
function runGroup([groupName, { title, workloads }]) {
  const rows = [];
  sections.push({ title, rows });
  return inScope(async (group) => {
    for (const [name, workload] of Object.entries(workloads)) {
      if (chosen.length > 0 && !chosen.includes(groupName) && !chosen.includes(name)) continue;
      try {
        const own = [await inScope((scope) => workload(scope, group))].flat().map((figure) => rowOf(name, figure));
        rows.push(...own);
        console.log(values.quick ? `${name} works` : own.map(lineOf).join('\n'));
      } catch (error) {
        console.error(`${name} failed: ${error.stack}`);
        process.exitCode = 1;
      }
    }
  });
}

function stop(mistake) {
  if (mistake) console.error(mistake);
  process.exit(mistake ? 1 : 0);
}
