import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { UserError } from '../../base/errors';
import { diffGraphs } from '../../plan/diff';
import { makePlan } from '../../plan/make-plan';
import type { Plan, PlanNotes } from '../../plan/plan';
import type { Host } from '../host';
import { readSavedPlan } from '../plan/plan';
import { reachOf } from '../plan/reach';
import { pluginFacts } from '../project/plugin-facts';
import { withRecords } from '../state/records';

/** A number is a serial, unless a file has that name. */
export async function planToShow(host: Host, name: string): Promise<Plan> {
  const isSerial = /^\d{1,15}$/.test(name) && !existsSync(resolve(host.cwd, name));
  return isSerial ? planOfRevision(host, Number(name)) : readSavedPlan(host, name);
}

/** The plan that made a revision. Its changes come from the two graphs, and the rest from what the apply noted. */
async function planOfRevision(host: Host, serial: number): Promise<Plan> {
  const past = await withRecords(host, (records) => records.revision({ serial }));
  if (!past) throw new UserError('no-revision', `There is no revision ${serial}`, 'See "orgloop history".');
  const notes = past.notes as PlanNotes | undefined;
  const diff = diffGraphs(past.before, past.after, past.moves, new Set(notes?.revalued));
  const plan = await makePlan(diff, {
    baseline: { kind: 'history', revision: past.record },
    facts: pluginFacts(host.plugins),
    variables: {},
    reach: await reachOf(host, diff),
    warnings: [],
  });
  const changes = plan.changes.map((change) =>
    notes ? { ...change, effects: notes.effects[change.address] ?? [] } : change,
  );
  return { ...plan, changes, risks: notes?.risks ?? plan.risks, suggestions: [] };
}
