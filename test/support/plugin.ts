import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ManualClock } from '../../src/base/clock';
import { checkValue, withDefaults } from '../../src/sdk/config';
import { scratchDir } from './project';

export { anEvent } from '../../src/sdk/public/testing';

/** What the compiler finds in a plugin's config: by its schema, and if that passes, by its `check`. */
export async function problemsOf(definition, written) {
  const config = withDefaults(definition.schema.json, written);
  const problems = checkValue(definition.schema, config);
  return problems.length > 0 ? problems : ((await definition.check?.(config)) ?? []);
}

/**
 * Builds any plugin as the daemon would, from a config that must be valid, and closes it with the test.
 * `overrides` is laid over the context, whose clock is manual and whose project is a scratch folder.
 */
export async function createPlugin(definition, written = {}, overrides = {}) {
  const errors = (await problemsOf(definition, written)).filter(({ severity }) => severity !== 'warning');
  expect(errors).toEqual([]);
  const config = withDefaults(definition.schema.json, written);
  const dir = overrides.projectDir ?? scratchDir();
  const warnings = [];
  const concealed = [];
  const context = {
    name: definition.name,
    projectDir: dir,
    dataDir: join(dir, '.orgloop', 'data'),
    clock: new ManualClock(),
    env: () => ({ PATH: process.env.PATH, HOME: dir }),
    warn: (message) => void warnings.push(message),
    conceal: (secret) => void concealed.push(secret),
    written: config,
    ...overrides,
  };
  const plugin = await (await definition.load())(config, context);
  onTestFinished(() => plugin.close?.());
  return { plugin, context, clock: context.clock, dir, warnings, concealed };
}

/** A transform with `run(event)`, which gives its verdict and keeps its memory as one route would. */
export async function createTransform(definition, written = {}, overrides = {}) {
  const created = await createPlugin(definition, written, overrides);
  const { plugin, clock } = created;
  const memory = new Map();
  function run(event) {
    const key = plugin.memoryKey?.(event);
    const now = clock.now();
    const remembered = memory.get(key)?.until > now ? structuredClone(memory.get(key).value) : undefined;
    const verdict = plugin.apply(event, { route: 'triage', actor: 'agent', now, judgedAt: now, remembered });
    if (verdict.remember) memory.set(key, verdict.remember);
    return verdict;
  }
  return { ...created, run };
}
