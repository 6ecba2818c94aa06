// Reach counts an event that waits, or that is held for a person, as reaching its actor. So it sees no change when a
// step stops holding events back, and these rules do.
import { DEFAULTS } from '../../graph/defaults';
import { findNode, type Graph } from '../../graph/graph';
import type { RiskNote } from '../../graph/risk';
import type { RouteSpec, StepSpec, TransformSpec } from '../../graph/specs';
import { sameValue } from '../equal';
import type { PluginFacts } from '../facts';
import type { RiskContext } from './rule';

/** Edits to a transform's definition. What its plugin says of its config is found by `pluginRisks`. */
export function weakenedTransforms({ diff, facts }: RiskContext): RiskNote[] {
  return diff.nodes.flatMap(({ address, before, after }) => {
    if (before?.kind !== 'transform' || after?.kind !== 'transform') return [];
    return weakenings(before, after, facts).map((note) => ({ ...note, address }));
  });
}

/** Edits to a route's steps: a guard that goes, or an override that weakens one. */
export function weakenedSteps(before: RouteSpec, after: RouteSpec, { diff, facts }: RiskContext): RiskNote | undefined {
  if (sameValue(before.transforms, after.transforms)) return undefined;
  const unmatched = stepsOf(after, diff.desired);
  const notes = stepsOf(before, diff.applied).flatMap((old): RiskNote[] => {
    const byName = unmatched.findIndex(({ name }) => name === old.name);
    const index = byName === -1 ? unmatched.findIndex(({ plugin }) => plugin === old.plugin) : byName;
    const [step] = index === -1 ? [] : unmatched.splice(index, 1);
    if (!step) return facts.isGuard(old) ? [note(`transform.${old.name} is removed from it`, old.name)] : [];
    // An edit to the transform itself is noted once, on the transform.
    if (sameValue(old.written, step.written)) return [];
    const change = { before: old.config, after: step.config, secrets: new Set<string>() };
    const ofPlugin = step.plugin === old.plugin ? facts.risks(step, change) : [];
    return [...weakenings(old, step, facts), ...ofPlugin].map(({ message, identity }) =>
      note(`In its use of transform.${step.name}: ${message}`, identity),
    );
  });
  if (notes.length === 0) return undefined;
  const identities = notes.map(({ identity }) => identity);
  return note(notes.map(({ message }) => message).join('. '), identities);
}

function weakenings(before: TransformSpec, after: TransformSpec, facts: PluginFacts): RiskNote[] {
  if (before.plugin !== after.plugin && facts.isGuard(before)) {
    return [note(`It is no longer ${before.plugin} but ${after.plugin}`, [before.plugin, after.plugin])];
  }
  const passesNow = before.on_error === 'hold' && (after.on_error ?? DEFAULTS.on_error) === 'pass';
  return passesNow ? [note('An event that it fails on is no longer held (on_error)', 'on_error')] : [];
}

/** Each step's transform with the step's overrides. A base that does not compile may lack the transform. */
function stepsOf({ transforms = [] }: RouteSpec, graph: Graph): (TransformSpec & { written: StepSpec })[] {
  return transforms.flatMap((written) => {
    const { ref, config, on_error } = written;
    const spec = findNode(graph, 'transform', ref);
    return spec
      ? [{ ...spec, config: { ...spec.config, ...config }, on_error: on_error ?? spec.on_error, written }]
      : [];
  });
}

function note(message: string, identity: unknown): RiskNote {
  return { code: 'guard-weakened', message, identity };
}
