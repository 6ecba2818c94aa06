// `orgloop test FILE`: one event through the project as it is on disk. And sample events to try.

import { UserError } from '../../base/errors';
import { isObject } from '../../base/json';
import { didYouMean } from '../../base/suggest';
import { Variables } from '../../control/environment';
import { withoutDaemonTokens } from '../../engine/conceal';
import { envelop } from '../../engine/envelope';
import { Secrets } from '../../engine/secrets';
import { resultOn } from '../../engine/simulation/route-result';
import { runScenario } from '../../engine/simulation/scenario';
import { SYSTEM_SOURCE } from '../../graph/address';
import { emissionOf } from '../../graph/emission';
import type { OrgEvent } from '../../graph/event';
import { findNode, nodesOf, pathOrPaths } from '../../graph/graph';
import { mapText } from '../../graph/reason';
import type { StepRecord } from '../../graph/records';
import type { RouteResult } from '../../graph/replay';
import { mapMembers } from '../../sdk/config/shape';
import type { Host } from '../host';
import { compileHere, examineHere } from '../project/compile';
import { inEachEnvironment } from '../project/environments';
import { findPlace } from '../project/place';
import { simulatedProject } from './simulated-project';

export interface RouteTrial extends RouteResult {
  route: string;
  steps: StepRecord[];
  /** How long after the event its wake would come, and the event as the wake would carry it. */
  wake?: { after_ms: number; event: OrgEvent; prompt_file?: string | string[] };
}

export interface Trial {
  event: OrgEvent;
  /** Whether the project has the event's source. */
  declared: boolean;
  /** The routes that listen to that source. */
  routes: RouteTrial[];
}

export async function tryEvent(host: Host, input: unknown): Promise<Trial> {
  const project = await compileHere(host);
  const { graph, place } = project;
  if (!isObject(input) || typeof input.source !== 'string') {
    const message = input === undefined ? 'There is no event to test' : 'The event names no source';
    const help = 'Give a whole event, with its "source", as "orgloop test --generate github" prints one.';
    throw new UserError('bad-event', message, help);
  }
  const { source, id, trace_id } = input;
  const spec = findNode(graph, 'source', source);
  const emission = emissionOf({ provenance: {}, payload: {}, ...input }, spec?.plugin ?? 'orgloop');
  emission.envelope = { ...emission.envelope, id, trace_id };
  const start = host.clock.now();
  if (!spec && source !== SYSTEM_SOURCE)
    return { event: envelop(emission, source, start), declared: false, routes: [] };

  const variables = new Variables(host.env, place);
  const secrets = new Secrets();
  // A script sees the real variables here, and may print one.
  const redact = (text: string): string => secrets.redact(text);
  const redactAll = (value: unknown): unknown =>
    typeof value === 'string' ? redact(value) : mapMembers(value, redactAll);
  const simulated = await simulatedProject(host, project, withoutDaemonTokens(variables.all()), { secrets, variables });
  const inputs = [{ at: 0, source, emission, hops: 0 }];
  const { events, outcomeOf } = await runScenario(simulated, { start, inputs }).finally(simulated.close);
  const event = events[0]?.event as OrgEvent;
  const listening = [...simulated.routing.routes.values()].filter((route) => route.spec.when.source.includes(source));
  const routes = listening.map((route): RouteTrial => {
    const outcome = outcomeOf(0, route);
    const result = resultOn(route, event, outcome);
    const prompt = findNode(graph, 'route', route.name)?.with?.prompt_file;
    const prompt_file = prompt && pathOrPaths(prompt);
    const wake = outcome?.wake && {
      after_ms: outcome.wake.at - start,
      event: redactAll(outcome.transformed?.event ?? event) as OrgEvent,
      prompt_file,
    };
    return {
      route: route.name,
      ...result,
      reason: result.reason && mapText(result.reason, redact),
      steps: outcome?.steps.map((step) => ({ ...step, reason: step.reason && redact(step.reason) })) ?? [],
      wake,
    };
  });
  return { event, declared: true, routes };
}

/** `name` is a source of the project, or a built-in one. The sample comes from the project's source, if it has one. */
export async function sampleEvent(host: Host, name: string, kind: string | undefined): Promise<OrgEvent> {
  const found = findPlace(host).manifest ? await inEachEnvironment(host, examineHere) : [];
  const sources = found.flatMap(({ result }) => nodesOf(result.graph, 'source'));
  const named = sources.find((source) => source.name === name);
  const definition = host.plugins.find('source', named?.plugin ?? name);
  const samples = (await definition?.samples?.()) ?? [];
  if (samples.length === 0) {
    const names = host.plugins.all('source').flatMap((each) => (each.samples ? each.name : []));
    const help = didYouMean(name, names) ?? `There are samples for ${names.sort().join(', ')}.`;
    throw new UserError('no-sample', `There is no sample event for "${name}"`, help);
  }
  const sample = samples.find(({ provenance }) => (kind ?? provenance.platform_event) === provenance.platform_event);
  if (!sample) {
    const kinds = samples.map(({ provenance }) => provenance.platform_event).join(', ');
    throw new UserError('no-sample', `"${name}" has no sample of the kind "${kind}"`, `It has ${kinds}.`);
  }
  const source = named ?? sources.find(({ plugin }) => plugin === definition?.name);
  return envelop(sample, source?.name ?? name, host.clock.now());
}
