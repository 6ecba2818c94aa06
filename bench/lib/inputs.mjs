// The generated projects and events.
import { times } from './size.mjs';
import { mark } from './wire.mjs';

const ROUTES_PER_FILE = 25;
export const NOWHERE = 'http://127.0.0.1:9/';

const builtIn = (name, config) => ({ type: 'package', package: name, config });
const TRANSFORMS = {
  filter: builtIn('filter', { match: { 'payload.repo': '/^acme\\//' }, exclude: { 'payload.author.type': 'bot' } }),
  jq: builtIn('filter', { jq: '.payload.labels | any(.name == "urgent")' }),
  dedup: builtIn('dedup', { key: ['payload.number'], window: '1h' }),
  enrich: builtIn('enrich', { set: { 'metadata.desk': 'ops' }, copy: { 'metadata.by': 'payload.author.login' } }),
  'injection-scanner': builtIn('injection-scanner', {}),
  'rate-limit': builtIn('rate-limit', { rate: '1000/1m', key: '{{payload.ticket}}' }),
  'agent-gate': builtIn('agent-gate', {}),
  script: { type: 'script', script: 'bin/pass' },
};
export const PIPELINE = ['filter', 'dedup', 'enrich'];

/** How route number `n` picks out the events of team `n`. */
const SHAPES = {
  value: (n) => ({ filter: { 'payload.team': `team-${n}` } }),
  list: (n) => ({ filter: { 'payload.team': [...times(7, (old) => `former-${old}-${n}`), `team-${n}`] } }),
  glob: (n) => ({ kinds: [`team-${n}.ticket.*`] }),
  any: () => ({}),
};

/** The files of a project with the source `inbound`, the actor `agent` at `url`, and routes between them. */
export function projectOf({ url = NOWHERE, routes = 1, shape = 'value', transforms = [], route, source, ...manifest }) {
  const routeOf = (n) => ({
    name: `route-${n}`,
    description: `Wakes the agent of team ${n}`,
    when: { source: 'inbound', ...SHAPES[shape](n) },
    ...(transforms.length > 0 && { transforms: transforms.map((ref) => ({ ref })) }),
    then: { actor: 'agent' },
    with: { prompt_file: 'sops/triage.md' },
    ...route,
  });
  const all = times(routes, routeOf);
  const routeFile = (n) => [
    `routes/part-${n}.yaml`,
    { routes: all.slice(n * ROUTES_PER_FILE, (n + 1) * ROUTES_PER_FILE) },
  ];
  return {
    'orgloop.yaml': {
      sources: [{ id: 'inbound', connector: 'webhook', ...source }],
      actors: [{ id: 'agent', connector: 'webhook', config: { url } }],
      transforms: transforms.map((name) => ({ name, ...TRANSFORMS[name] })),
      ...manifest,
    },
    'sops/triage.md': '# Triage\n\nFind the cause, and say who should fix it.\n',
    'bin/pass': '#!/bin/sh\nexec cat\n',
    'bin/agent-ctl': '#!/bin/sh\necho []\n',
    ...Object.fromEntries(times(Math.ceil(routes / ROUTES_PER_FILE), routeFile)),
  };
}

/** A change to one route of `files`, which differs for each `edition`. */
export function editOf(files, edition) {
  const [first, ...others] = files['routes/part-0.yaml'].routes;
  const when = { ...first.when, filter: { 'payload.team': ['team-0', `edition-${edition}`] } };
  return { 'routes/part-0.yaml': { routes: [{ ...first, when }, ...others] } };
}

/** A project that is one module, with a source and three routes, used `instances` times. */
export function modularProject(instances) {
  const routeOf = (name) => ({
    name,
    when: { source: 'inbound', kinds: [`${name}.*`], filter: { 'payload.repo': '${inputs.repo}' } },
    then: { actor: 'agent' },
    with: { prompt_file: 'triage.md' },
  });
  const for_each = Object.fromEntries(times(instances, (n) => [`team-${n}`, { repo: `acme/service-${n}` }]));
  return {
    ...projectOf({ modules: [{ name: 'team', source: './modules/team', for_each }] }),
    'modules/team/triage.md': 'Find the cause.\n',
    'modules/team/module.yaml': {
      inputs: { repo: { type: 'string' } },
      sources: [{ id: 'inbound', connector: 'webhook' }],
      routes: ['issue', 'review', 'build'].map(routeOf),
    },
  };
}

/** Requests of about `bytes`, each of which meets one of so many `routes` and passes every transform. */
export function tickets({ routes = 1, bytes = 600 } = {}) {
  const text = 'Uploads fail on a slow link, and are never tried again. '.repeat(bytes / 56).slice(190);
  return (n) => {
    const team = `team-${(n * 2_654_435_761) % routes}`;
    return {
      body:
        `{"number":${n},"type":"${team}.ticket.opened","team":"${team}","ticket":"T-${n % 10_000}",` +
        `"repo":"acme/uploads","author":{"login":"user-${n % 89}","type":"user"},` +
        `"labels":[{"name":"backend"},{"name":"urgent"}],"text":"${mark(n)} ${text}"}`,
    };
  };
}
