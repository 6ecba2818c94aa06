import { UserError } from '../../base/errors';
import type { ApplyResult, ControlApi } from '../../control/api';
import type { Plan, PlanNotes } from '../../plan/plan';
import { unacceptedRollbacks } from '../../plan/risks/rolled-back';
import { requireDaemon } from '../daemon/connect';
import { withDaemon } from '../daemon/launch';
import type { Host } from '../host';
import { type Proposal, planAgainst, readSavedPlan } from '../plan/plan';
import { compileToApply, type LocalCompilation } from '../project/compile';
import { literalsForSavedPlan } from '../variables/literals';
import { pullRequestOf } from './authorship';
import { commitOf } from './commit';
import { hostForSavedPlan, refuseUnaskedRename } from './destination';

/** Shows a plan, and throws if it is not to be applied. `confirmed` says that a person was asked, and said yes. */
export type Review = (plan: Plan) => Promise<{ confirmed: boolean }>;

export interface Applied extends ApplyResult {
  plan: Plan;
  /** The daemon was started for this apply. */
  started: boolean;
}

export interface Target {
  api: ControlApi;
  started: boolean;
}

interface Submission {
  literals: Record<string, string>;
  commit?: string;
  /** For the history, in front of the counts. */
  occasion?: string;
  isRollback?: boolean;
}

/** `mayApply` runs once the project has compiled and before any daemon is started. */
export async function applyProject(host: Host, review: Review, mayApply: () => void): Promise<Applied> {
  const compilation = await compileToApply(host);
  mayApply();
  return withDaemon(host, (api, started) => applyCompiled(host, compilation, { api, started }, review));
}

export async function applyCompiled(
  host: Host,
  compiled: LocalCompilation,
  target: Target,
  review?: Review,
): Promise<Applied> {
  const commit = commitOf(compiled);
  const plan = await planOn(host, compiled, target);
  refuseUnaskedRename(host, plan);
  const answer = await review?.(plan);
  if (!answer?.confirmed) refuseIfRolledBack(plan);
  return submit(host, plan, target, { literals: compiled.literals, commit: await commit });
}

export async function applySavedPlan(given: Host, file: string, review: Review): Promise<Applied> {
  const plan = readSavedPlan(given, file);
  const { baseline } = plan;
  if (baseline.kind === 'ref' || baseline.kind === 'folder') {
    const base = baseline.kind === 'ref' ? `the git ref ${baseline.ref}` : `the folder ${baseline.path}`;
    throw new UserError(
      'bad-plan',
      `${file} compares with ${base}, not with what is applied`,
      'Save a plan without --base to apply it.',
    );
  }
  const host = hostForSavedPlan(given, plan, file);
  refuseUnaskedRename(host, plan);
  await review(plan);
  refuseIfRolledBack(plan);
  const literals = await literalsForSavedPlan(host, plan);
  return withDaemon(host, (api, started) => submit(host, plan, { api, started }, { literals, commit: plan.commit }));
}

/** Applies the variables' present values to the graph that runs. Reads no YAML. */
export async function reloadVariables(host: Host, review: Review): Promise<Applied> {
  const api = await requireDaemon(host);
  const state = await api.state();
  if (state.serial === 0)
    throw new UserError('nothing-applied', 'Nothing has been applied yet', 'Run "orgloop apply".');
  const plan = await planAgainst(host, state, state, api);
  await review(plan);
  const occasion = `Reload of ${Object.keys(plan.variables).join(', ')}`;
  return submit(host, plan, { api, started: false }, { literals: {}, occasion });
}

export async function planOn(host: Host, proposal: Proposal, { api, started }: Target): Promise<Plan> {
  const plan = await planAgainst(host, proposal, await api.state(), api);
  // The daemon that answered was started a moment ago, and serves nothing yet.
  if (started && plan.baseline.kind === 'daemon') plan.baseline.kind = 'stopped';
  return plan;
}

export async function submit(host: Host, plan: Plan, target: Target, submission: Submission): Promise<Applied> {
  const { baseline, patch, variables } = plan;
  const { literals, commit, occasion, isRollback } = submission;
  const result = await target.api.apply({
    base: 'serial' in baseline ? { lineage: baseline.lineage, serial: baseline.serial } : { serial: 0 },
    patch,
    literals,
    variables,
    rename: host.mayRename,
    commit,
    pullRequest: pullRequestOf(host),
    notes: notesOf(plan),
    isRollback,
    liftsHolds: plan.risks.some(({ code }) => code === 'rolled-back'),
    summary: occasion ? `${occasion}: ${summarise(plan)}` : summarise(plan),
  });
  return { ...result, plan, started: target.started };
}

function refuseIfRolledBack({ risks }: Plan): void {
  const open = unacceptedRollbacks(risks);
  if (open.length === 0) return;
  const entries = open.map(({ id }) => `{ risk: ${id}, reason: WHY }`).join(', ');
  throw new UserError(
    'rolled-back',
    `Nothing was applied. ${open.map(({ message }) => message).join('. ')}`,
    `Revert that change in the project. If it is wanted again, add this to orgloop.yaml: accept: [${entries}]`,
  );
}

function notesOf({ risks, changes, variables }: Plan): PlanNotes {
  const effects = changes.flatMap(({ address, effects }) => (effects.length > 0 ? [[address, effects] as const] : []));
  return { risks, effects: Object.fromEntries(effects), revalued: Object.keys(variables) };
}

function summarise({ changes, settings, summary }: Plan): string {
  const verbs = { add: 'added', change: 'changed', move: 'moved', remove: 'removed' } as const;
  return Object.entries(verbs)
    .flatMap(([action, verb]) => {
      const count = summary[action as keyof typeof verbs];
      const names: string[] = changes.flatMap((change) => (change.action === action ? [change.address] : []));
      if (action === 'change' && settings.length > 0) names.push('settings');
      return count === 0 ? [] : [`${verb} ${count <= 2 ? names.join(', ') : `${count} nodes`}`];
    })
    .join('; ');
}
