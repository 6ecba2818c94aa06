// Routes that match, and still get no work done. Only what was decided under today's definitions counts.
import { groupBy } from '../../base/collections';
import { canonicalJson } from '../../base/json';
import { counted } from '../../base/text';
import { findNode } from '../../graph/graph';
import { isRunFailure, type RunFailure } from '../../graph/reason';
import type { EventRecord, OutcomeRecord } from '../../graph/records';
import type { RouteSpec } from '../../graph/specs';
import { type Check, checksOf, type Evidence, quoting } from './check';

/** With fewer than this, a pattern may be chance: it is noted, and is no warning. */
const ENOUGH = { failures: 3, drops: 5 };

/** In lists of these, the newest comes first. */
interface Case {
  record: EventRecord;
  outcome: OutcomeRecord;
}

export function checkOutcomes(evidence: Evidence): Check[] {
  const cases = evidence.events.flatMap((record) => record.outcomes.map((outcome) => ({ record, outcome })));
  const byRoute = groupBy(cases, ({ outcome }) => outcome.route);
  return [
    ...evidence.routes.flatMap((route) => {
      const own = byRoute.get(route.name);
      return own ? [...ownOutput(evidence, route, own), ...blockingTransforms(evidence, route, own)] : [];
    }),
    ...[...groupBy(cases, ({ outcome }) => outcome.wake?.actor)].flatMap(([actor, own]) =>
      actor === undefined ? [] : failingRuns(evidence, actor, own),
    ),
  ];
}

const see = ({ record, outcome }: Case): string => `See "orgloop why ${record.event.id} --route ${outcome.route}".`;
const theLast = (count: number, noun: string): string => `the last ${count === 1 ? noun : counted(count, noun)}`;

/** How many of the newest fail in a row, so that what has only just broken counts, and what works again does not. */
function streakOf<T>(items: readonly T[], isFailure: (item: T) => boolean): number {
  const working = items.findIndex((item) => !isFailure(item));
  return working === -1 ? items.length : working;
}

function ownOutput({ unchanged }: Evidence, { name, then, when }: RouteSpec, all: Case[]): Check[] {
  const isAsNow = unchanged((graph) => findNode(graph, 'actor', then.actor)?.identities);
  const cases = when.include_own ? [] : all.filter(({ record }) => isAsNow(record));
  const [latest] = cases;
  if (!latest || !cases.every(({ outcome }) => outcome.reason?.code === 'own_author')) return [];
  const detail = `It ignored ${theLast(cases.length, 'event')} as the output of ${then.actor}, and took no other. The author`;
  const fix = `If people use that account too, give ${then.actor} one of its own in "identities", or set when.include_own. ${see(latest)}`;
  const check = checksOf('route-graph', `route.${name}`);
  return [
    quoting(
      check(cases.length < ENOUGH.drops ? 'note' : 'warning', detail, fix),
      latest.record.event.provenance.author,
    ),
  ];
}

function blockingTransforms(
  { graph, unchanged }: Evidence,
  { name, transforms = [] }: RouteSpec,
  all: Case[],
): Check[] {
  return transforms.flatMap(({ ref, config }) => {
    const isAsNow = unchanged((each) => [
      findNode(each, 'transform', ref) ?? null,
      findNode(each, 'route', name)?.transforms?.filter((use) => use.ref === ref) ?? null,
    ]);
    const cases = all.flatMap((each) => {
      const step = isAsNow(each.record) && each.outcome.steps.find(({ transform }) => transform === ref);
      return step ? [{ ...each, step }] : [];
    });
    const [latest] = cases;
    if (!latest) return [];
    const found = (status: 'note' | 'warning', detail: string, fix: string): Check[] => [
      quoting(
        checksOf('route-graph', `transform.${ref}`)(status, `On ${name} it ${detail}`, `${fix} ${see(latest)}`),
        latest.step.reason,
      ),
    ];

    const failures = streakOf(cases, ({ step }) => step.failed === true);
    if (failures === cases.length || failures >= ENOUGH.failures) {
      const effect = `on_error made that a ${latest.step.action}`;
      return found('warning', `failed on ${theLast(failures, 'event')}, and ${effect}`, 'Correct it and apply.');
    }
    const dropped = cases.filter(({ step }) => step.action === 'drop');
    const spec = findNode(graph, 'transform', ref);
    if (spec?.plugin === 'dedup') {
      const { key, fields = key } = { ...spec.config, ...config };
      const contents = new Set(dropped.map(({ record }) => canonicalJson(record.event.payload ?? null)));
      if (contents.size < 2 || !isCoarse(fields) || latest.step.action !== 'drop') return [];
      const fix = 'Add to its key a field that tells events apart, such as an id in the payload, or remove the key.';
      return found('warning', `took ${counted(contents.size, 'different event')} for duplicates`, fix);
    }
    // One drop is a filter at work.
    if (dropped.length < Math.max(2, cases.length)) return [];
    return found(
      cases.length < ENOUGH.drops ? 'note' : 'warning',
      `dropped every one of ${theLast(cases.length, 'event')}`,
      'If that is not meant, correct it and apply.',
    );
  });
}

/** Whether a dedup key says only where an event came from and what sort it is. */
function isCoarse(key: unknown): boolean {
  const fields = [key ?? []].flat();
  return (
    fields.length > 0 && fields.every((field) => /^(source|type|provenance\.(platform|author)\w*)$/.test(`${field}`))
  );
}

const RUN_FIXES: Record<RunFailure['code'], string> = {
  run_failed: 'Mend the program.',
  timeout: 'If the work takes longer, raise its timeout.',
  max_turns: 'If the work takes more turns, raise --max-turns in its args.',
  max_budget: 'If the work costs more, raise what it may spend.',
  permission_denied: 'If it is meant to make changes, raise its access.',
};

function failingRuns({ graph, unchanged }: Evidence, actor: string, all: Case[]): Check[] {
  const isAsNow = unchanged((each) => findNode(each, 'actor', actor));
  const hasFailed = ({ outcome }: Case): boolean => isRunFailure(outcome.wake?.reason?.code);
  const ended = all.filter(
    (each) => isAsNow(each.record) && (each.outcome.wake?.state === 'delivered' || hasFailed(each)),
  );
  const runs = [...groupBy(ended, ({ outcome }) => outcome.wake?.id).values()].map(([newest]) => newest as Case);
  const failures = streakOf(runs, hasFailed);
  const [latest] = runs;
  if (!latest || failures === 0 || !findNode(graph, 'actor', actor)) return [];
  const { id, state, output = '' } = latest.outcome.wake ?? {};
  const reason = latest.outcome.wake?.reason as RunFailure;
  const again = state === 'dead' ? `queue retry ${id}` : `events resend ${latest.record.event.id}`;
  const fix = [
    RUN_FIXES[reason.code],
    `A run that failed is not tried again; "orgloop ${again}" makes a new one.`,
    see(latest),
  ];
  const status = failures === runs.length || failures >= ENOUGH.failures ? 'warning' : 'note';
  const lastWords = output.trim().split('\n').at(-1)?.slice(-200);
  return [
    quoting(
      checksOf('service', `actor.${actor}`)(
        status,
        `It was woken, but ${theLast(failures, 'run')} failed`,
        fix.join(' '),
      ),
      [reason.text, lastWords].filter(Boolean).join(': '),
    ),
  ];
}
