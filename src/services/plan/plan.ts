import { statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Diagnostic } from '../../base/diagnostic';
import { UserError } from '../../base/errors';
import { readTextIfPresent, writeAtomically } from '../../base/files';
import { largestFileBytes } from '../../base/large-json';
import { repositoryOf } from '../../base/repository';
import { pathFrom } from '../../compiler/files/files';
import type { AppliedState, ControlApi } from '../../control/api';
import { isSameAddress } from '../../control/environment';
import { readStateFile } from '../../control/state-folder';
import { emptyGraph, type Graph, type Move } from '../../graph/graph';
import type { Literals } from '../../graph/literals';
import type { Acceptance, RiskNote } from '../../graph/risk';
import type { RollbackHold } from '../../graph/rollback-hold';
import { heldAddresses } from '../../plan/brought-back';
import { diffGraphs, type GraphDiff, patchOf } from '../../plan/diff';
import type { StoredWork } from '../../plan/effects/work';
import { makePlan } from '../../plan/make-plan';
import { mergePlans } from '../../plan/merge-plans';
import type { Baseline, Plan } from '../../plan/plan';
import { nameOfDaemon, renameBy } from '../../plan/renames';
import { looksLikePlan, restorePlan, savePlan } from '../../plan/saved';
import type { DeclaringScope } from '../../plan/suggest-moves';
import type { Records } from '../../store/queries';
import { commitOf } from '../apply/commit';
import { findDaemon, remoteEndpoint } from '../daemon/connect';
import type { Host } from '../host';
import { compileToApply } from '../project/compile';
import { inEachEnvironment } from '../project/environments';
import { findPlace } from '../project/place';
import { pluginFacts } from '../project/plugin-facts';
import { hasStore, storedState, withRecords } from '../state/records';
import type { Applied, ReplayOptions } from '../testing/replay';
import { compareLiterals, fingerprintLiterals, literalsOfLineage, storedLiterals } from '../variables/literals';
import { reachOf } from './reach';
import { storedWork } from './stored-work';
import { reviewVariables } from './variables';

/** A graph that could be applied: the compiled project, an earlier revision, or the applied one itself. */
export interface Proposal {
  graph: Graph;
  moved?: readonly Move[];
  /** The secrets that are written in its YAML, if it was compiled just now. */
  literals?: Literals;
  diagnostics?: readonly Diagnostic[];
  accept?: readonly Acceptance[];
  scopes?: readonly DeclaringScope[];
  /** Risks that the two graphs alone do not show. */
  risks?: RiskNote[];
  /** Leave out of its plan what only JSON shows. */
  brief?: boolean;
}

export interface PlanOptions {
  base?: string;
  stateFile?: string;
  out?: string;
  /** Find where the changed nodes are declared. */
  locate?: boolean;
  brief?: boolean;
  replay?: ReplayOptions;
}

/** GitHub shows no more annotations than this for a job. */
const MAX_PLACES = 50;

/** A comparison with another commit needs no daemon, so it covers every environment unless one is named. */
export async function planProject(host: Host, options: PlanOptions): Promise<Plan> {
  const { base, replay, out } = options;
  const plan =
    base !== undefined && !replay
      ? mergePlans(await inEachEnvironment(host, (each) => planEnvironment(each, options)))
      : await planEnvironment(host, options);
  if (out !== undefined) await writePlan(resolve(host.cwd, out), plan);
  return plan;
}

async function planEnvironment(host: Host, options: PlanOptions): Promise<Plan> {
  const { base, stateFile, out, locate, brief, replay } = options;
  const compilation = { ...(await compileToApply(host)), brief: brief && out === undefined };
  let plan: Plan;
  let applied: Applied;
  if (base !== undefined) {
    const { compileBase } = await import('./compile-base');
    const earlier = await compileBase(host, base);
    applied = earlier;
    const { gapsInBase, removedEnvironments, withholdUncommittedTexts } = await import('./base');
    const { graph, risks } = withholdUncommittedTexts(compilation, earlier.graph);
    const proposal = { ...compilation, graph, risks: [...gapsInBase(earlier, base), ...risks] };
    const { withPluginsChanged } = await import('./plugin-code');
    const forReach = earlier.changedPlugins.length > 0 ? withPluginsChanged(graph, earlier.changedPlugins) : undefined;
    plan = await planOffline(host, proposal, earlier.graph, earlier.baseline, forReach);
    plan.warnings.push(...removedEnvironments(earlier, compilation));
  } else if (stateFile !== undefined) {
    const state = readStateFile(resolve(host.cwd, stateFile));
    if (!state) throw new UserError('no-state', `${stateFile} does not exist`, 'Name a copy of .orgloop/state.json.');
    const { lineage, serial } = state;
    const compared = await compareLiterals(state.graph, compilation, () => literalsOfLineage(host, lineage));
    applied = state;
    const baseline: Baseline = { kind: 'file', path: stateFile, lineage, serial };
    const proposal = { ...compilation, graph: compared.desired, risks: compared.risks };
    plan = await planOffline(host, proposal, compared.applied, baseline);
  } else {
    const api = await findDaemon(host);
    const state = await (api ? api.state() : storedState(host));
    applied = state ?? { graph: emptyGraph() };
    plan = await planAgainst(host, compilation, state, api);
  }
  if (replay)
    plan.replay = await (await import('../testing/replay')).replayPlan(host, plan, applied, compilation.moved, replay);

  if (locate || out !== undefined) {
    const addresses = [...plan.risks, ...plan.warnings, ...plan.changes].flatMap(({ address }) => address ?? []);
    for (const address of [...new Set(addresses)].slice(0, MAX_PLACES) as (keyof Plan['places'])[]) {
      const range = compilation.graph.nodes[address] && compilation.locate(address);
      if (range) plan.places[address] = { file: range.file, line: range.line, column: range.column };
    }
  }
  if (out !== undefined) {
    plan.commit = await commitOf(compilation);
    plan.literals = fingerprintLiterals(host, plan, compilation.literals);
  }
  return plan;
}

/** Compares with the applied revision, of the daemon behind `api` or of the stopped one. */
export async function planAgainst(
  host: Host,
  proposal: Proposal,
  state: AppliedState | undefined,
  api: ControlApi | undefined,
): Promise<Plan> {
  const { changed, warnings } = await reviewVariables(host, proposal.graph, state, api);
  const revalued = Object.keys(changed);
  const redirected = revalued.filter((name) => !isSameAddress(changed[name] ?? '', state?.variables[name]));
  const appliedLiterals = async () => api ?? storedLiterals(host);
  const { applied, desired, risks } = await compareLiterals(state?.graph ?? emptyGraph(), proposal, appliedLiterals);
  const diff = diffGraphs(applied, desired, proposal.moved, new Set(revalued), new Set(redirected));
  const touchesWork = diff.nodes.some(({ before }) => before);
  return makePlan(diff, {
    daemon: state && { ...nameOfDaemon(state), url: remoteOrigin(host) },
    rename: state && renameBy(state, patchOf(diff), revalued),
    baseline: state?.serial
      ? { kind: api ? 'daemon' : 'stopped', lineage: state.lineage, serial: state.serial }
      : { kind: 'nothing' },
    facts: pluginFacts(host.plugins),
    work: touchesWork ? await askAboutWork(host, api, diff) : undefined,
    holds: state?.serial ? await askAboutHolds(host, api, diff) : undefined,
    variables: changed,
    reach: await reachOf(host, diff),
    risks: [...(proposal.risks ?? []), ...risks],
    literals: proposal.literals,
    accept: proposal.accept,
    scopes: proposal.scopes,
    brief: proposal.brief,
    warnings: [...(proposal.diagnostics ?? []), ...warnings],
  });
}

/** Only the origin, since the rest of a URL may hold a password. */
function remoteOrigin(host: Host): string | undefined {
  const endpoint = remoteEndpoint(host);
  return endpoint && new URL(endpoint.url).origin;
}

async function writePlan(path: string, plan: Plan): Promise<void> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (
    stats &&
    (!stats.isFile() || (stats.size > 0 && !looksLikePlan(readTextIfPresent(path, largestFileBytes()) ?? '')))
  ) {
    throw new UserError('file-exists', `${path} exists, and is not a saved plan`, 'Give --out another name.');
  }
  await mkdir(dirname(path), { recursive: true });
  await writeAtomically(path, savePlan(plan));
}

export function readSavedPlan(host: Host, file: string): Plan {
  const text = readTextIfPresent(resolve(host.cwd, file), largestFileBytes());
  if (text !== undefined) return restorePlan(text, file);
  throw new UserError('bad-plan', `${file} does not exist`, 'Save a plan with "orgloop plan --out FILE".');
}

/** The project's folder as CI names it: from the root of the checkout. */
export function folderInRepository(host: Host): string {
  const { dir } = findPlace(host);
  return pathFrom(repositoryOf(dir) ?? dir, dir);
}

/** With no daemon in view, nothing is known of variables or queues. Reach may be given another graph than the proposed. */
async function planOffline(
  host: Host,
  proposal: Proposal,
  applied: Graph,
  baseline: Baseline,
  forReach?: Graph,
): Promise<Plan> {
  const diff = diffGraphs(applied, proposal.graph, proposal.moved);
  return makePlan(diff, {
    baseline,
    facts: pluginFacts(host.plugins),
    variables: {},
    reach: await reachOf(host, forReach ? diffGraphs(applied, forReach, proposal.moved) : diff),
    risks: proposal.risks,
    literals: proposal.literals,
    accept: proposal.accept,
    scopes: proposal.scopes,
    brief: proposal.brief,
    warnings: [...(proposal.diagnostics ?? [])],
  });
}

/** A state folder may hold `state.json` alone, as when it was copied. */
async function askAboutWork(host: Host, api: ControlApi | undefined, diff: GraphDiff): Promise<StoredWork | undefined> {
  const ask = (records: Records): Promise<StoredWork> => storedWork(records, diff, host.clock.now());
  if (api) return ask(api);
  return hasStore(host) ? withRecords(host, ask) : undefined;
}

async function askAboutHolds(host: Host, api: ControlApi | undefined, diff: GraphDiff): Promise<RollbackHold[]> {
  const query = { addresses: heldAddresses(diff.nodes) };
  if (api) return api.rollbackHolds(query);
  return hasStore(host) ? withRecords(host, (records) => records.rollbackHolds(query)) : [];
}
