import fc from 'fast-check';
import { expect, test } from 'vitest';
import { builtIns } from '../../src/generated/plugins';
import { Catalog } from '../../src/sdk/catalog';
import { applyCompiled } from '../../src/services/apply/apply';
import { compileHere } from '../../src/services/project/compile';
import { createClockedProject } from '../support/daemon';
import { startServer } from '../support/http';
import { MINUTE, pass } from '../wake/support';

const ACTORS = ['x', 'y'];
const POLICIES = {
  each: {},
  digest: { wake: { mode: 'digest' } },
  keyedDigest: { wake: { mode: 'digest', key: 'k' } },
  batch: { wake: { mode: 'batch', wait: '9h', key: 'k' } },
  budget: { wake: { budget: '1/1d' } },
  inbox: { config: { inbox: true, session_key: 'k', inbox_ttl: '9h' } },
  shortInbox: { config: { inbox: true, session_key: 'k', inbox_ttl: '30m' } },
  cooldown: { wake: { mode: 'batch', cooldown: '9h' } },
  pending: { transforms: [{ ref: 'defer' }] },
  held: { transforms: [{ ref: 'hold' }] },
};

const routeState = fc.record({ actor: fc.constantFrom(...ACTORS), policy: fc.constantFrom(...Object.keys(POLICIES)) });
const scenario = fc.record({
  routes: fc.array(
    fc.record({
      before: routeState,
      after: routeState,
      edit: fc.constantFrom('keep', 'actor', 'policy', 'policy', 'both', 'remove'),
      rename: fc.constantFrom('no', 'no', 'no', 'moved', 'unannounced'),
      paused: fc.constantFrom(false, false, false, true),
    }),
    { minLength: 6, maxLength: 6 },
  ),
  actorEdits: fc.tuple(...ACTORS.map(() => fc.constantFrom('keep', 'keep', 'url', 'moved', 'unannounced'))),
  pausedActors: fc.subarray(ACTORS, { maxLength: 1 }),
});

/** Each run has names of its own, so that all runs can share one daemon. */
function projectsOf({ routes, actorEdits }, run, url) {
  const editOf = (actor) => actorEdits[ACTORS.indexOf(actor)];
  const oldActor = (actor) => `${actor}${run}`;
  const newActor = (actor) => oldActor(actor) + (['moved', 'unannounced'].includes(editOf(actor)) ? '-new' : '');
  // Every attempt fails and is next due in a day, so a wake is tried again only if the apply asks for that.
  const delivery = { retry: { initial_delay: '1d', max_delay: '1d' }, circuit_breaker: { failure_threshold: 1000 } };
  const routeOf = (name, actor, policy) => {
    const { config, ...rest } = POLICIES[policy];
    return { name, when: { source: 'in' }, then: { actor, config, delivery }, ...rest };
  };
  const shared = {
    sources: [{ id: 'in', connector: 'webhook' }],
    transforms: [
      { name: 'hold', package: 'injection-scanner', config: { patterns: ['suspect'], action: 'hold' } },
      { name: 'defer', package: 'rate-limit', config: { rate: '1/1d' } },
    ],
  };
  const before = { ...shared, routes: [], actors: [] };
  const after = { ...shared, routes: [], actors: [], moved: [] };
  for (const actor of ACTORS) {
    before.actors.push({ id: oldActor(actor), connector: 'webhook', config: { url } });
    const config = { url: editOf(actor) === 'url' ? `${url}/other` : url };
    after.actors.push({ id: newActor(actor), connector: 'webhook', config });
    if (editOf(actor) === 'moved')
      after.moved.push({ from: `actor.${oldActor(actor)}`, to: `actor.${newActor(actor)}` });
  }
  for (const [index, route] of routes.entries()) {
    const name = `r${run}-${index}`;
    before.routes.push(routeOf(name, oldActor(route.before.actor), route.before.policy));
    if (route.edit === 'remove') continue;
    const { actor } = ['actor', 'both'].includes(route.edit) ? route.after : route.before;
    const { policy } = ['policy', 'both'].includes(route.edit) ? route.after : route.before;
    after.routes.push(routeOf(route.rename === 'no' ? name : `${name}-new`, newActor(actor), policy));
    if (route.rename === 'moved') after.moved.push({ from: `route.${name}`, to: `route.${name}-new` });
  }
  return { before, after };
}

test('what an apply does to unfinished work is what its plan said', async () => {
  const { url } = await startServer(() => 503);
  const project = await createClockedProject({ 'orgloop.yaml': { sources: [{ id: 'in', connector: 'webhook' }] } });
  const api = project.api();
  const host = { cwd: project.dir, env: project.env, clock: project.clock, plugins: new Catalog(builtIns()) };
  const apply = async (yaml) => {
    project.write({ 'orgloop.yaml': yaml });
    const { plan } = await applyCompiled(host, await compileHere(host), { api, started: false });
    await project.settle();
    return plan;
  };
  const look = async () => ({ items: await api.queue({ limit: 10_000 }), paused: (await api.backlog()).paused });
  const seen = new Set();
  let run = 0;

  const holds = async (given) => {
    const { before, after } = projectsOf(given, ++run, url);
    await apply(before);
    await api.discard({});
    for (const minutes of [40, 10, 1]) {
      await project.post('in', { text: 'suspect' });
      await pass(project, minutes * MINUTE);
    }
    const pausing = [
      ...given.pausedActors.map((actor) => `actor.${actor}${run}`),
      ...given.routes.flatMap(({ paused }, index) => (paused ? [`route.r${run}-${index}`] : [])),
    ];
    await api.pause({ address: `route.r${run}-0`, paused: true });
    await api.pause({ address: `route.r${run}-0`, paused: false });
    for (const address of pausing) await api.pause({ address, paused: true });
    const old = await look();
    const plan = await apply(after);
    const now = await look();

    const renamed = (address) => after.moved.find(({ from }) => from === address)?.to ?? address;
    const effectsOn = (address) => plan.changes.find((change) => change.address === renamed(address))?.effects ?? [];
    for (const { code, states = [] } of plan.changes.flatMap(({ effects }) => effects)) seen.add(`${code} ${states}`);
    for (const [phrase] of JSON.stringify(plan.changes).matchAll(/older than|leave the inbox/g)) seen.add(phrase);
    expect(now.paused.toSorted()).toEqual(
      old.paused
        .filter((address) => !effectsOn(address).some(({ message }) => message.startsWith('It is paused')))
        .map(renamed)
        .sort(),
    );

    for (const { name, then } of before.routes) {
      const address = renamed(`route.${name}`);
      const effects = effectsOn(`route.${name}`);
      const said = (code, state) =>
        effects.find((effect) => effect.code === code && effect.states.includes(state))?.count ?? 0;
      const had = (state) => old.items.filter((item) => item.route === name && item.state === state);
      const has = (state) => now.items.filter((item) => `route.${item.route}` === address && item.state === state);
      const context = `${name}: ${JSON.stringify(effects)}`;

      // Dead letters: the wakes that were queued, and the events that were waiting.
      const wasQueued = ({ id }) => had('queued').some((item) => item.id === id);
      const died = has('dead').filter(({ id }) => !had('dead').some((item) => item.id === id));
      const deadEvents = died.reduce((sum, item) => sum + (wasQueued(item) ? 0 : item.size), 0);
      expect(died.filter(wasQueued).length, context).toBe(said('dead-letters', 'queued'));
      expect(deadEvents, context).toBe(said('dead-letters', 'waiting'));
      expect(has('held').length, context).toBe(said('dead-letters', 'held') || had('held').length);
      expect(has('held').length + has('pending').length, context).toBe(had('held').length + had('pending').length);

      // Waiting events stop waiting only if the plan said so, and do if it said "at once" with no budget.
      const staying = had('waiting').length - deadEvents;
      if (has('waiting').length !== staying) expect(said('rescheduled', 'waiting'), context).toBe(staying);
      if (effects.some(({ message }) => message.endsWith('due at once'))) expect(has('waiting'), context).toEqual([]);

      const target = after.routes.find((route) => `route.${route.name}` === address)?.then.actor;
      if (target === undefined) continue;
      const isRedirected = `actor.${target}` !== renamed(`actor.${then.actor}`);
      for (const states of [['queued'], ['waiting'], ['pending', 'held']]) {
        expect(said('redirected', states[0]), context).toBe(isRedirected ? states.flatMap(had).length : 0);
        for (const item of states.flatMap(has)) expect(item.actor, context).toBe(target);
      }

      // A pause stops holding back a wake, and a wake is tried early, only if the plan said so.
      const wasHeldBack = old.paused.includes(`route.${name}`) || old.paused.includes(`actor.${then.actor}`);
      const isHeldBack = now.paused.includes(address) || now.paused.includes(`actor.${target}`);
      const losesPause = effects.some(({ code }) => code === 'pause-lost');
      expect(losesPause, context).toBe(wasHeldBack && !isHeldBack);
      const isHastened =
        isRedirected || effectsOn(`actor.${then.actor}`).some(({ message }) => message.includes('tried at once'));
      for (const { id, attempts } of had('queued').filter((item) => item.attempts > 0)) {
        const tries = has('queued').find((item) => item.id === id).attempts - attempts;
        expect(tries, context).toBe(isHastened && !isHeldBack ? 1 : 0);
      }
    }
  };
  await fc.assert(fc.asyncProperty(scenario, holds), { numRuns: 20, seed: 7, endOnFailure: true });
  expect([...seen]).toEqual(
    expect.arrayContaining([
      ...['queued', 'waiting', 'pending,held'].flatMap((states) => [`dead-letters ${states}`, `redirected ${states}`]),
      'rescheduled waiting',
      'retried queued',
      'carried queued',
      'pause-lost ',
      'older than',
      'leave the inbox',
    ]),
  );
});
