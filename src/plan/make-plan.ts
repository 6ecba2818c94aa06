import type { Diagnostic } from '../base/diagnostic';
import { UserError } from '../base/errors';
import { fileOf, type Move } from '../graph/graph';
import type { Literals } from '../graph/literals';
import type { ReachChange } from '../graph/reach';
import type { Acceptance, RiskNote } from '../graph/risk';
import type { RollbackHold } from '../graph/rollback-hold';
import type { NodeSpec } from '../graph/specs';
import { defaultOf } from './defaults';
import { type GraphDiff, type NodeDiff, patchOf } from './diff';
import { Effects } from './effects';
import type { StoredWork } from './effects/work';
import type { PluginFacts } from './facts';
import { FieldComparer } from './fields';
import { groupInstances, type Modules, modulesOf } from './instances';
import { likelyMoves, moveEntry } from './moves';
import { newVariablesOf } from './new-variables';
import type { Baseline, Change, Field, Plan, Summary } from './plan';
import { changedRememberingSteps } from './remembering';
import { renameRisk } from './renames';
import { findRisks, identifyRisks } from './risks';
import { type DeclaringScope, suggestMoves } from './suggest-moves';
import { TextDiffs } from './text-diffs';
import { wakeLimitsOf } from './wake-limits';
import { detailOf, pictureOf, routesUsing } from './wiring';

export interface PlanContext {
  baseline: Baseline;
  daemon?: Plan['daemon'];
  rename?: Plan['rename'];
  facts: PluginFacts;
  /** Absent when there is no store to ask. */
  work?: StoredWork;
  holds?: RollbackHold[];
  literals?: Literals;
  variables: Plan['variables'];
  warnings: Diagnostic[];
  /** Absent on a first apply. */
  reach?: ReachChange[];
  /** Risks that the two graphs alone do not show. */
  risks?: RiskNote[];
  accept?: readonly Acceptance[];
  scopes?: readonly DeclaringScope[];
  /** It will not be shown as JSON, so fields that only JSON lists need not be worked out. */
  brief?: boolean;
}

const MAX_DETAILED_ROUTES = 30;
/** The same limit for routes that a module adds to each of its instances, which are shown together. */
const MAX_DETAILED_INSTANCES = 1000;

/** Explains a diff. Throws if it would remove a node that has `prevent_destroy`. */
export async function makePlan(diff: GraphDiff, context: PlanContext): Promise<Plan> {
  const { baseline, facts, work, holds, variables, warnings, reach } = context;
  const { applied, desired } = diff;
  const likely = likelyMoves(diff);
  refuseProtectedRemovals(diff, likely, context.scopes);

  const texts = new TextDiffs();
  const comparer = new FieldComparer(diff, texts);
  const effects = new Effects(diff, facts, work);
  const plugged = diff.nodes.filter(({ address }) => !address.startsWith('route.'));
  const users = new Map([
    ...routesUsing(
      applied,
      plugged.flatMap(({ before, after }) => (after ? [] : (before ?? []))),
    ),
    ...routesUsing(
      desired,
      plugged.flatMap(({ before, after }) => (context.brief && !before ? [] : (after ?? []))),
    ),
  ]);
  const summary: Summary = { add: 0, change: 0, remove: 0, move: 0 };
  for (const { action } of diff.nodes) summary[action]++;
  const modules = modulesOf(context.scopes);
  const isTerse = terseness(diff, modules);
  const changes = diff.nodes.map((node): Change => {
    const { address, action, from, before, after } = node;
    const spec = (after ?? before) as NodeSpec;
    const terse = isTerse(node) || undefined;
    const fields = context.brief && terse ? [] : comparer.compare(before, after, address, terse);
    if (before && after) addDefaults(fields, node, diff, facts);
    return {
      address,
      action,
      from,
      detail: detailOf(spec),
      fields,
      routes: users.get(address) ?? [],
      effects: effects.of(node),
      terse,
    };
  });
  const followsRevision = baseline.kind === 'history' ? baseline.revision.serial > 1 : 'serial' in baseline;
  const isFirst = !followsRevision && Object.keys(applied.nodes).length === 0;
  const settings = isFirst
    ? comparer.compare({}, { variables: desired.settings.variables })
    : comparer.compare(applied.settings, desired.settings);
  addDefaults(settings, {}, diff, facts);
  if (settings.length > 0) summary.change++;
  await texts.fill();
  const risks = [
    ...(context.rename ? [renameRisk(context.rename)] : []),
    ...(context.risks ?? []),
    ...findRisks({ diff, changes, facts, isFirst, reach, variables, holds, literals: context.literals }),
  ];

  return {
    baseline,
    daemon: context.daemon,
    rename: context.rename,
    summary,
    settings,
    changes,
    unchanged: diff.unchanged.map((address) => ({ address, detail: detailOf(desired.nodes[address] as NodeSpec) })),
    reach,
    rememberingSteps: reach?.length === 0 ? changedRememberingSteps(diff, facts) : undefined,
    modules,
    risks: identifyRisks(risks, context.accept, modules),
    wakeLimits: wakeLimitsOf(diff, facts),
    newVariables: newVariablesOf(diff),
    suggestions: suggestMoves(likely, desired, context.scopes),
    warnings: [...warnings, ...diff.blockedMoves.map(blockedMove)],
    picture: pictureOf(diff, changes),
    places: {},
    patch: patchOf(diff),
    variables,
  };
}

/** Sets `default` on the fields that come or go. For the settings there is no spec on either side. */
function addDefaults(
  fields: Field[],
  specs: Pick<NodeDiff, 'before' | 'after'>,
  diff: GraphDiff,
  facts: PluginFacts,
): void {
  for (const field of fields) {
    if (field.variable) continue;
    if (field.before === undefined) field.default = defaultOf(field.path, specs.before, diff.applied, facts);
    else if (field.after === undefined) field.default = defaultOf(field.path, specs.after, diff.desired, facts);
  }
}

/**
 * When many routes are added, each gets one line, unless it brings a new prompt. Other kinds of node are always shown
 * in full, so that a large change cannot hide a command or a script.
 */
function terseness({ nodes, applied }: GraphDiff, modules: Modules | undefined): (node: NodeDiff) => boolean {
  const isAddedRoute = ({ action, after }: NodeDiff): boolean => action === 'add' && after?.kind === 'route';
  const added = nodes.filter(isAddedRoute);
  const entries =
    added.length > MAX_DETAILED_INSTANCES ? added : groupInstances(added, modules, ({ address }) => address);
  if (entries.length <= MAX_DETAILED_ROUTES) return () => false;
  const shown = new Set<string>();
  return (node) => {
    if (!isAddedRoute(node)) return false;
    const prompt = fileOf(node.after as NodeSpec)?.digest;
    if (prompt === undefined || applied.files[prompt] !== undefined || shown.has(prompt)) return true;
    shown.add(prompt);
    return false;
  };
}

function refuseProtectedRemovals(
  { nodes, desired }: GraphDiff,
  likely: readonly Move[],
  scopes: PlanContext['scopes'],
): void {
  const kept = nodes.filter(({ action, before }) => action === 'remove' && before?.prevent_destroy);
  if (kept.length === 0) return;
  const moves = likely.filter(({ from }) => kept.some(({ address }) => address === from));
  const [renamed] = suggestMoves(moves, desired, scopes);
  throw new UserError(
    'prevent-destroy',
    `This would remove what has prevent_destroy: ${kept.map(({ address }) => address).join(', ')}`,
    renamed
      ? `If it was renamed, add ${moveEntry(renamed)} under "moved"${renamed.file ? ` in ${renamed.file}` : ''}.`
      : 'To remove it, first apply it without prevent_destroy. If it was renamed, add a "moved" entry.',
  );
}

function blockedMove({ from, to }: Move): Diagnostic {
  return {
    severity: 'warning',
    code: 'blocked-move',
    summary: `${from} cannot move to ${to}, which exists already, so it is removed`,
    help: `To keep its state, remove ${to} in one apply and move it in the next.`,
    address: to,
  };
}
