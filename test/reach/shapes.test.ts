// Reach takes a field that a source does not declare to be absent, so a declaration that lags behind would mislead.
import examples from '@octokit/webhooks-examples' with { type: 'json' };
import { expect, test } from 'vitest';
import { isObject } from '../../src/base/json';
import { envelop } from '../../src/engine/envelope';
import { eventOf } from '../../src/plugins/github/deliveries';
import { OPT_IN_KINDS } from '../../src/plugins/github/kinds';
import { Normaliser } from '../../src/plugins/github/normaliser';
import { allows, memberOfMap } from '../../src/reach/solver/fields';
import { holdsFor } from '../../src/reach/solver/search';
import { Wiring } from '../../src/reach/wiring';
import { withDefaults } from '../../src/sdk/config';
import { ANY_BODY } from '../../src/sdk/meaning/shape';
import { plugins } from '../compiler/support';

const CONCLUSIONS = ['failure', 'success', 'action_required', 'cancelled', 'neutral', 'skipped'];
const events = ['*', ...OPT_IN_KINDS];
const CONFIGS = {
  github: { repo: 'acme/widgets', events },
  'github-webhook': { conclusions: CONCLUSIONS, events },
  linear: { secret: 'hush', notices: true },
  'linear-webhook': { notices: true },
  cron: { schedules: [{ name: 'standup' }] },
  hooks: { namespaces: { sentry: {} } },
};

/** The paths at which a value is not as the field says. */
function misfits(field, value, path) {
  if (!allows(field, value)) return [`${path} is ${JSON.stringify(value)}`];
  if (Array.isArray(value)) return value.flatMap((item) => misfits(field.item ?? ANY_BODY, item, `${path}[]`));
  const keys = isObject(value) ? new Set([...Object.keys(value), ...Object.keys(field.fields ?? {})]) : [];
  return [...keys].flatMap((key) => misfits(memberOfMap(field, key), value[key], `${path}.${key}`));
}

async function expectDeclared({ name, schema, kinds }, emissions) {
  const spec = { kind: 'source', name: 'in', plugin: name, config: withDefaults(schema.json, CONFIGS[name] ?? {}) };
  const shapes = await new Wiring({ nodes: { 'source.in': spec } }, plugins).shapesOf('in');
  const plainKinds = (kinds?.(spec.config) ?? []).filter((kind) => !kind.includes('*'));
  expect(shapes.flatMap(({ declared }) => declared.kinds)).toEqual(expect.arrayContaining(plainKinds));
  for (const emission of emissions) {
    const event = JSON.parse(JSON.stringify(envelop(emission, 'in', 0)));
    const shape = shapes.find(({ emits }) => holdsFor({ event, facts: new Map() }, emits));
    expect(shape, event.provenance.platform_event).toBeDefined();
    // A kind that comes only in signed requests is always verified.
    const verified = memberOfMap(memberOfMap(shape.events, 'provenance'), 'verified');
    if (!allows(verified, undefined)) event.provenance.verified = true;
    expect(misfits(shape.events, event, event.provenance.platform_event)).toEqual([]);
  }
}

test.each(plugins.all('source').map((definition) => [definition.name, definition]))(
  '%s declares the fields of its samples',
  async (_name, definition) => {
    expect(definition.shapes).toBeDefined();
    await expectDeclared(definition, await definition.samples());
  },
);

test("github declares the fields of what it makes of GitHub's own example webhooks", async () => {
  const receiving = {
    events: new Normaliser('acme/widgets'),
    selected: events,
    conclusions: CONCLUSIONS,
    commentsOf: async () => [],
    heard: { add() {}, wrapsReply: async () => undefined },
    pullOf: async () => undefined,
    withBranches: async (issue) => issue,
  };
  const made = await Promise.all(
    examples.flatMap(({ name, examples: bodies }) =>
      bodies.map((body) => eventOf(body.action ? `${name}.${body.action}` : name, body, receiving)),
    ),
  );
  const emissions = made.filter((each) => typeof each !== 'string');
  expect(emissions.length).toBeGreaterThan(200);
  await expectDeclared(plugins.find('source', 'github-webhook'), emissions);
});
