import { type HooksConfig, schema } from '../../generated/source-hooks';
import { SIGNING_SECRET } from '../../sdk/hooks/push';
import type { Problem } from '../../sdk/schema';
import { defineSource } from '../../sdk/source';
import { NAMESPACE, NAMESPACE_RULE } from './namespace';
import { risks } from './risks';

export const hooks = defineSource<HooksConfig>({
  name: 'hooks',
  schema,
  types: ['resource.changed'],
  variables: { secret: SIGNING_SECRET, namespaces: SIGNING_SECRET },
  check({ namespaces = {}, open }) {
    const names = Object.keys(namespaces);
    const problems: Problem[] = names
      .filter((name) => !NAMESPACE.test(name))
      .map((name) => ({ path: ['namespaces', name], onKey: true, message: NAMESPACE_RULE }));
    if (open === false && names.length === 0) {
      problems.push({ path: ['open'], message: 'With no "namespaces", this source would take nothing' });
    }
    return problems;
  },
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
