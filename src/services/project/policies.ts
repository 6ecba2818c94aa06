// Holds a compiled project to its policies, and puts what breaks one into a diagnostic.
import type { Diagnostic } from '../../base/diagnostic';
import { didYouMean } from '../../base/suggest';
import type { Compilation } from '../../compiler/compile';
import { type Address, addressOf } from '../../graph/address';
import { allNodes } from '../../graph/graph';
import { obstacleText } from '../../graph/reach';
import { masked } from '../../plan/fields';
import type { PolicyFindings, Violation } from '../../reach/policies';
import { compileSchema } from '../../sdk/config/compile';
import { isLike } from '../../sdk/meaning/value-tests';
import type { Host } from '../host';
import { effectiveSpec } from './effective';
import { exampleText } from './example-text';
import { reachDependencies } from './reach-dependencies';

const MOST_NODES_NAMED = 20;

/** Errors for the violations, and warnings for the policies that nothing could break. */
export async function policyDiagnostics(host: Host, project: Compilation): Promise<Diagnostic[]> {
  const { checkPolicies } = await import('../../reach/policies');
  const { violations, idle, unemitted } = await checkPolicies(project.graph, reachDependencies(host));
  return [
    ...violations.map((violation) => ofViolation(project, violation)),
    ...unmetRequirements(host, project),
    ...unemitted.flatMap((each) => ofMisspeltValue(project, each)),
    ...idle.map(
      (policy): Diagnostic => ({
        severity: 'warning',
        code: 'idle-policy',
        summary: `No source emits an event that meets the "when" of the policy ${policy}`,
        help: 'Check its fields and values. For requests that anyone can send, use "unsigned: true".',
        range: project.locatePolicy?.(policy),
      }),
    ),
  ];
}

/** A policy may well name values for sources that are yet to come, so only what looks like a slip is noted. */
function ofMisspeltValue(project: Compilation, { policy, what }: PolicyFindings['unemitted'][number]): Diagnostic[] {
  if (what.code !== 'value' || typeof what.value !== 'string') return [];
  const help = didYouMean(what.value, what.known.map(String));
  if (!help) return [];
  const summary = `No event has "${what.value}" in ${what.field}, so that part of the policy ${policy} guards nothing`;
  return [{ severity: 'warning', code: 'never-emitted', summary, help, range: project.locatePolicy?.(policy) }];
}

function ofViolation(project: Compilation, { policy, rule, source, route, example, obstacles }: Violation): Diagnostic {
  const address = route && addressOf(route);
  const isCertain = obstacles.length === 0;
  const events = `events from source.${source}`;
  const what =
    rule === 'always'
      ? `some ${events} ${isCertain ? 'do' : 'may'} not reach ${route ? `actor.${route.then.actor}` : 'its actors'}`
      : `${address} ${isCertain ? 'lets' : 'may let'} ${rule === 'only' ? 'other' : 'such'} ${events} reach actor.${route?.then.actor}`;
  const help = [
    ...(isCertain ? [] : [`It cannot be proved, since ${[...new Set(obstacles.map(obstacleText))].join(' and ')}.`]),
    ...(example ? [`For example: ${exampleText(example)}`] : []),
  ];
  return { ...violationAt(project, policy, address, what), help: help.join(' '), example: masked(example) };
}

function unmetRequirements({ plugins }: Host, project: Compilation): Diagnostic[] {
  const { graph } = project;
  return Object.entries(graph.settings.policies ?? {}).flatMap(([policy, { require: required }]) => {
    if (!required) return [];
    const schema = compileSchema(required.schema, true);
    const patterns = required.of.map(isLike);
    const diagnostics: Diagnostic[] = [];
    for (const spec of allNodes(graph)) {
      const address = addressOf(spec);
      if (!patterns.some(({ holds }) => holds(address))) continue;
      const effective = effectiveSpec(spec, graph, plugins);
      if (schema.validate(effective)) continue;
      const problems = (schema.validate.errors ?? []).map(
        ({ instancePath, message }) => `${instancePath.slice(1).replaceAll('/', '.') || 'it'} ${message}`,
      );
      const help = `In its effective spec, ${problems.join(', and ')}. "orgloop inspect ${address} --json" shows that spec.`;
      diagnostics.push({ ...violationAt(project, policy, address, `${address} does not fit its schema`), help });
      if (diagnostics.length === MOST_NODES_NAMED) break;
    }
    return diagnostics;
  });
}

function violationAt(project: Compilation, policy: string, address: Address | undefined, what: string): Diagnostic {
  const declared = project.locatePolicy?.(policy);
  const reason = project.graph.settings.policies?.[policy]?.description;
  return {
    severity: 'error',
    code: 'policy-violation',
    summary: `The policy ${policy} does not hold: ${what}`,
    address,
    range: address ? project.locate(address) : declared,
    related:
      address && declared ? [{ note: reason ? `The policy (${reason})` : 'The policy', range: declared }] : undefined,
  };
}
