import { envelop } from '../../src/engine/envelope';
import { jobsFor, runTransforms } from '../../src/engine/pipeline';
import { revisionOf, simulatedGraph } from '../../src/engine/simulation/simulated-graph';
import { uidOf } from '../../src/graph/revision';
import { diffGraphs } from '../../src/plan/diff';
import { compareReach } from '../../src/reach/compare';
import { reachEntries } from '../../src/views/plan/reach';
import { plugins, valid } from '../compiler/support';

export const dependencies = { plugins, contextFor: ({ name }) => ({ name }) };
export const step = (name, plugin, config, more) => ({ name, type: 'package', package: plugin, config, ...more });

export async function reachBetween(before, after, revalued = []) {
  const old = await valid(before);
  const now = await valid(after);
  const reach = await compareReach(diffGraphs(old.graph, now.graph, now.moved, new Set(revalued)), dependencies);
  return { reach, before: old.graph, after: now.graph };
}

/** As the plan words it, on one line for each entry. */
export const worded = (reach) =>
  reachEntries({ reach }).map(({ pair, verdict, lines }) =>
    [`${pair} ${verdict}`, ...lines.map(({ text }) => text.replace(/ +/g, ' '))].join(' | '),
  );

/**
 * For each event, the actors that the daemon's own routing hands it to. An event with `caused_by` is taken to be each
 * route's own output.
 */
export async function actorsReached(graph, events, variables = {}) {
  const { revision, routing, close } = await simulatedGraph(revisionOf(graph), {
    lookup: (name) => variables[name],
    contextFor: dependencies.contextFor,
    definitionOf: ({ kind, plugin }) => plugins.find(kind, plugin),
  });
  const jobs = events.map(({ source, caused_by, ...emission }) => {
    const event = envelop(emission, source, 0, emission.provenance);
    const stored = { event, source: uidOf(revision, `source.${source}`), at: 0 };
    if (!caused_by) return jobsFor(routing, stored);
    const ownJob = ({ uid }) => jobsFor(routing, { ...stored, causeRoute: uid }).find(({ route }) => route.uid === uid);
    return routing.match(stored).map(ownJob);
  });
  await runTransforms(jobs.flat(), { recall: async () => new Map() });
  await close();
  return jobs.map((own) => new Set(own.filter(({ refusal }) => !refusal).map(({ route }) => route.spec.then.actor)));
}

const SOURCES = {
  in: { connector: 'webhook' },
  github: { connector: 'github', config: { repo: 'acme/shop', token: '${TOKEN}' } },
};

/** Each route is its `when`, with its `steps` written in place. */
export function project(routes, { source = 'in', config, actor, ...more } = {}) {
  const declared = SOURCES[source] ?? { connector: source };
  const transforms = new Map(routes.flatMap(({ steps = [] }) => steps.map((each) => [each.name, each])));
  return {
    'orgloop.yaml': {
      sources: [{ id: source, ...declared, config: { ...declared.config, ...config } }],
      actors: [{ id: 'agent', connector: 'webhook', config: { url: 'https://agent.example/' }, ...actor }],
      transforms: [...transforms.values()],
      routes: routes.map(({ name = 'r', steps = [], ...when }) => ({
        name,
        when: { source, ...when },
        transforms: steps.map((each) => ({ ref: each.name })),
        then: { actor: 'agent' },
      })),
      ...more,
    },
    'one.sh': '#!/bin/sh\ncat\n',
    'two.sh': '#!/bin/sh\nexit 78\n',
  };
}

export const filter = (config, more) => step('gate', 'filter', config, more);
export const script = (file, more) => ({ name: 'judge', type: 'script', script: file, ...more });
export const GITHUB = { source: 'github' };
