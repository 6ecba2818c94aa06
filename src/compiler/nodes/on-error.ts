// What a failing transform does to an event. A default of `hold` is written into the graph, so that the plan shows it.
import { DEFAULTS } from '../../graph/defaults';
import type { ErrorPolicy, TransformSpec } from '../../graph/specs';
import type { ActorDefinition } from '../../sdk/actor';
import type { TransformDefinition } from '../../sdk/transform';
import type { Plugged } from './context';
import type { Plugin } from './plugin-finder';

export function policyOf(written: string | undefined): ErrorPolicy | undefined {
  return (written === 'halt' ? 'hold' : written) as ErrorPolicy | undefined;
}

/** `on_error` as a transform's spec has it. */
export function policyOfTransform(plugin: Plugin, written: ErrorPolicy | undefined): ErrorPolicy | undefined {
  const failure = failureOf(plugin);
  if (written === undefined) return failure === 'guard' ? 'hold' : undefined;
  return written === DEFAULTS.on_error && failure !== 'condition' ? undefined : written;
}

/** `on_error` as a route's step has it. Undefined leaves it to the transform. */
export function policyOfStep(
  transform: Plugged,
  written: ErrorPolicy | undefined,
  actor: ActorDefinition | undefined,
): ErrorPolicy | undefined {
  const failure = failureOf(transform.plugin);
  if (written === undefined) return actor?.holdsOnError && !transform.onError && !failure ? 'hold' : undefined;
  const passesAnyway = !(transform.spec as TransformSpec).on_error && failure !== 'condition';
  return written === DEFAULTS.on_error && passesAnyway ? undefined : written;
}

function failureOf({ definition }: Plugin): TransformDefinition['failure'] {
  return (definition as TransformDefinition | undefined)?.failure;
}
