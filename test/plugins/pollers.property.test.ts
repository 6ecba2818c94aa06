// Whatever goes on, and whatever goes wrong, a poller emits just what the service's webhooks would have: each once.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { github as githubSource, githubWebhook } from '../../src/plugins/github';
import { OPT_IN_KINDS } from '../../src/plugins/github/kinds';
import { linear as linearSource, linearWebhook } from '../../src/plugins/linear';
import { startGithub } from '../fakes/github';
import { signedDelivery as signGithub } from '../fakes/github-repository';
import { signedDelivery as signLinear, startLinear } from '../fakes/linear';
import { driveSource, skewedClocks } from '../support/source';

const MINUTE = 60_000;
const secret = 'hush';
const numRuns = Number(process.env.FC_RUNS ?? 30);
const act = fc.record({
  what: fc.nat(999),
  which: fc.nat(999),
  wait: fc.constantFrom(2000, 2000, MINUTE, 20 * MINUTE),
});
const rounds = fc.array(
  fc.record({
    before: fc.array(act, { maxLength: 12, size: 'max' }),
    /** By the number of the request that they happen just before. */
    during: fc.array(fc.tuple(fc.nat(25), act), { maxLength: 6, size: 'max' }),
    fault: fc.option(fc.tuple(fc.nat(25), fc.constantFrom(429, 502)), { freq: 2 }),
    crash: fc.constantFrom(false, false, false, true),
    // Five days outlast the daemon's memory of ids.
    pause: fc.constantFrom(0, MINUTE, 30 * MINUTE, 7200 * MINUTE),
  }),
  { minLength: 2, maxLength: 6 },
);

async function play(script, { fake, source, clock, acts }) {
  const perform = ({ what, which, wait }) => {
    clock.advance(wait);
    acts[what % acts.length]((list) => list[which % list.length], which);
  };
  const settle = async () => {
    fake.intercept = undefined;
    for (let count = 0; count < 2; count++) {
      clock.advance(10 * MINUTE);
      expect((await source.poll()).problem).toBeUndefined();
    }
  };
  await source.poll();
  for (const { before, during, fault, crash, pause } of script) {
    before.forEach(perform);
    let requests = 0;
    fake.intercept = () => {
      requests++;
      for (const [at, each] of during) if (at === requests) perform({ ...each, wait: 2000 });
      return requests === fault?.[0] ? { status: fault[1] } : undefined;
    };
    await (crash ? source.crash() : source.poll().catch((error) => expect(error.message).toMatch(/502/)));
    if (pause > 60 * MINUTE) await settle();
    clock.advance(pause);
  }
  await settle();
}

const happenings = ({ taken }) => taken.flatMap(({ happening }) => happening ?? []).sort();

test('GitHub', async () => {
  const property = fc.asyncProperty(
    rounds,
    fc.integer({ min: 2, max: 5 }),
    fc.boolean(),
    async (script, largestPage, lags) => {
      const { clock, theirs } = skewedClocks();
      const fake = Object.assign(await startGithub({ clock: theirs }), { largestPage });
      const config = { base_url: fake.url, token: fake.token };
      const events = ['*', ...OPT_IN_KINDS];
      const source = await driveSource(githubSource, { ...config, repo: 'acme/widgets', events }, { clock });
      const { topics, comments, attempts, suites } = fake.records;
      const [drafts, removed] = [[], []];
      const pulls = () => topics.filter((each) => each.pull_request && !each.merged);
      const onOne = (list, work) => (pick, number) => list().length > 0 && work(pick(list()), number);
      const unedited = () => comments.filter(({ body }) => body !== 'Edited');
      const acts = [
        () => fake.openIssue('bob'),
        () => fake.openPull('alice'),
        onOne(
          () => topics,
          (topic, number) => fake.label(topic, `label-${number % 2}`),
        ),
        onOne(
          () => topics,
          (topic) => fake.assign(topic, 'carol'),
        ),
        ...Array(3).fill(
          onOne(
            () => topics,
            (topic) => fake.comment(topic, 'dave'),
          ),
        ),
        onOne(unedited, (comment) => fake.edit(comment, 'Edited')),
        onOne(
          () => comments,
          (comment) => removed.push(`:${comment.id}`) && fake.remove(comment),
        ),
        onOne(pulls, (pull) => (pull.state === 'open' ? fake.close(pull) : fake.reopen(pull))),
        onOne(pulls, (pull, number) => (number % 2 ? fake.ready(pull) : fake.merge(pull))),
        onOne(pulls, (pull) => drafts.push(fake.draftReview(pull, 'bob', ['Why?']))),
        onOne(pulls, (pull) => fake.draftReview(pull, 'bob', ['Typo.'])()),
        onOne(pulls, (pull) => fake.reply(pull, { id: 1 }, 'bob')),
        () => drafts.shift()?.(),
        (pick) => attempts.length < 4 && fake.startRun(pick(pulls())),
        () => suites.length < 2 && fake.startSuite(),
        onOne(
          () => [...attempts, ...suites].filter(({ conclusion }) => !conclusion),
          (check) => fake.finish(check),
        ),
        onOne(
          () => attempts.filter((run) => run.conclusion && run === attempts.findLast(({ id }) => id === run.id)),
          fake.rerun,
        ),
      ];
      // Lists that lag do so by less than the overlap.
      fake.settings.lagMs = lags ? 3 * MINUTE : 0;
      await play(script, { fake, source, clock, acts });

      const witness = await driveSource(githubWebhook, { secret, events }, { clock });
      // Together, since an empty review waits for the webhook of its comment.
      await Promise.all(fake.hooks.map(async (hook) => witness.receive(await signGithub(hook, secret))));
      // A poll cannot know of a comment that was deleted before it.
      const lasting = (list) => list.filter((each) => !removed.some((id) => `${each}:`.includes(`${id}:`)));
      expect(lasting(happenings(source))).toEqual(lasting(happenings(witness)));
    },
  );
  await fc.assert(property, { numRuns, endOnFailure: true });
});

test('Linear', async () => {
  const property = fc.asyncProperty(
    rounds,
    fc.integer({ min: 1, max: 4 }),
    fc.boolean(),
    async (script, largestPage, newestFirst) => {
      const { clock, theirs } = skewedClocks();
      const fake = Object.assign(await startLinear({ clock: theirs }), { largestPage, newestFirst });
      const source = await driveSource(
        linearSource,
        { base_url: fake.url, api_key: fake.authorization, team: 'ENG' },
        { clock },
      );
      let edits = 0;
      const change = (changes) => (pick) => {
        const issue = pick(fake.issues.filter(({ createdAt }) => theirs.now() - Date.parse(createdAt) > 3 * MINUTE));
        if (issue) fake.update(issue, `Editor ${edits++ % 50}`, changes(issue));
      };
      const acts = [
        () => fake.create('Alice'),
        (pick) => fake.issues.length > 0 && fake.comment(pick(fake.issues), 'Bob'),
        change(({ state }) => ({ state: state.name === 'Todo' ? 'Doing' : 'Todo' })),
        change(({ assignee, priority }) => ({ assignee: assignee ? null : 'Carol', priority: (priority + 1) % 5 })),
        change(({ labels }) => ({ labels: labels.length === 2 ? ['Bug'] : ['Bug', 'Urgent'] })),
      ];
      await play(script, { fake, source, clock, acts });

      const witness = await driveSource(linearWebhook, { secret }, { clock });
      for (const hook of fake.hooks) await witness.receive(signLinear(hook, secret, clock.now()));
      expect(happenings(source)).toEqual(happenings(witness));
    },
  );
  await fc.assert(property, { numRuns, endOnFailure: true });
});
