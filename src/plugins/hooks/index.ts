import { type HooksConfig, schema } from '../../generated/source-hooks';
import { checkSigning, SIGNING_SECRET } from '../../sdk/hooks/push';
import type { Problem } from '../../sdk/schema';
import { defineSource } from '../../sdk/source';
import { NAMESPACE, NAMESPACE_RULE, withPresets } from './namespace';
import { risks } from './risks';

export const hooks = defineSource<HooksConfig>({
  name: 'hooks',
  schema,
  types: ['resource.changed'],
  variables: { secret: SIGNING_SECRET, namespaces: SIGNING_SECRET },
  check({ namespaces = {}, open, secret }) {
    const names = Object.keys(namespaces);
    const problems: Problem[] = names
      .filter((name) => !NAMESPACE.test(name))
      .map((name) => ({ path: ['namespaces', name], onKey: true, message: NAMESPACE_RULE }));
    for (const [name, own] of Object.entries(namespaces)) {
      for (const problem of checkSigning({ secret, ...own })) {
        problems.push({ ...problem, path: ['namespaces', name, ...problem.path] });
      }
    }
    if (open === false && names.length === 0) {
      problems.push({ path: ['open'], message: 'With no "namespaces", this source would take nothing' });
    }
    return problems;
  },
  complete: withPresets,
  risks,
  intake({ namespaces = {}, open, secret }) {
    const hasGap = open !== false || Object.values(namespaces).some((each) => each?.secret === undefined);
    return {
      push: hasGap && secret === undefined ? 'unsigned' : 'signed',
      namespaces: [...Object.keys(namespaces), ...(open === false ? [] : ['*'])],
    };
  },
  kinds: ({ namespaces = {}, open }) =>
    open === false ? Object.keys(namespaces).map((name) => `${name}.*`) : undefined,
  samples: async () => [
    {
      provenance: { platform: 'hooks', platform_event: 'sentry.issue.created', namespace: 'sentry' },
      payload: { action: 'created', data: { issue: { id: '4120', title: 'TypeError in checkout', level: 'error' } } },
    },
    {
      provenance: { platform: 'hooks', platform_event: 'feedback.event', namespace: 'feedback' },
      payload: { text: 'The export button does nothing on Safari.' },
    },
  ],
  shapes: async (config, taken) => (await import('./shapes')).shapesOf(config, taken),
  load: () => import('./source').then((module) => module.createSource),
});
