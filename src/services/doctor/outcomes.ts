// Routes that match, and still get no work done. Only what was decided under today's definitions counts.
// Steps and runs that fail are not looked for here, since they are health findings.
import { groupBy } from '../../base/collections';
import { canonicalJson } from '../../base/json';
import { counted } from '../../base/text';
import { findNode } from '../../graph/graph';
import type { EventRecord, OutcomeRecord } from '../../graph/records';
import type { RouteSpec } from '../../graph/specs';
import { type Check, checksOf, type Evidence, quoting } from './check';

/** With fewer than this, a pattern may be chance: it is noted, and is no warning. */
const ENOUGH_DROPS = 5;

/** In lists of these, the newest comes first. */
interface Case {
  record: EventRecord;
  outcome: OutcomeRecord;
}

export function checkOutcomes(evidence: Evidence): Check[] {
  const cases = evidence.events.flatMap((record) => record.outcomes.map((outcome) => ({ record, outcome })));
  const byRoute = groupBy(cases, ({ outcome }) => outcome.route);
  return evidence.routes.flatMap((route) => {
    const own = byRoute.get(route.name);
    return own ? [...ownOutput(evidence, route, own), ...blockingTransforms(evidence, route, own)] : [];
  });
}

const see = ({ record, outcome }: Case): string => `See "orgloop why ${record.event.id} --route ${outcome.route}".`;
const theLast = (count: number, noun: string): string => `the last ${count === 1 ? noun : counted(count, noun)}`;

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
      check(cases.length < ENOUGH_DROPS ? 'note' : 'warning', detail, fix),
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
      return step && !step.failed ? [{ ...each, step }] : [];
    });
    const [latest] = cases;
    if (!latest) return [];
    const found = (status: 'note' | 'warning', detail: string, fix: string): Check[] => [
      quoting(
        checksOf('route-graph', `transform.${ref}`)(status, `On ${name} it ${detail}`, `${fix} ${see(latest)}`),
        latest.step.reason,
      ),
    ];

    const dropped = cases.filter(({ step }) => step.action === 'drop');
    const spec = findNode(graph, 'transform', ref);
    if (spec?.plugin === 'dedup') {
      const { key, fields = key } = { ...spec.config, ...config };
      const contents = new Set(dropped.map(({ record }) => canonicalJson(record.event.payload ?? null)));
      if (contents.size < 2 || !isCoarse(fields) || latest.step.action !== 'drop') return [];
      const fix = 'Add to its key a field that tells events apart, such as an id in the payload, or remove the key.';
      return found('warning', `took ${counted(contents.size, 'different event')} for duplicates`, fix);
    }
    // A route is reported only if it has dropped all its events, and more than one: a single drop is normal.
    if (dropped.length < Math.max(2, cases.length)) return [];
    return found(
      cases.length < ENOUGH_DROPS ? 'note' : 'warning',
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
