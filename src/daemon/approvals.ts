// The control API's methods for wakes that wait for a person.
import { digest } from '../base/digest';
import { UserError } from '../base/errors';
import { stringifyJson } from '../base/json';
import { oneLine } from '../base/text';
import type { ApprovalRequest } from '../control/api';
import { signatureOf } from '../graph/audit';
import { keyOfGroup } from '../graph/turn';
import type { Wake } from '../sdk/actor';
import type { UnapprovedWake } from '../store/approvals';
import type { Handlers } from './calls/caller';
import { WakeTemplates } from './delivery/wake-templates';
import type { Runtime } from './runtime';
import type { Topology } from './topology';

export function approvalOperations(
  runtime: Runtime,
  live: () => Topology,
): Pick<Handlers, 'approvalRequest' | 'decide'> {
  const { store, clock, secrets } = runtime;

  async function find(id: string): Promise<UnapprovedWake> {
    const found = await store.approvals.find(String(id));
    const [wake] = found;
    if (wake && found.length === 1) return wake;
    if (!wake) throw await notWaiting(runtime, String(id));
    const help = `Name one: ${found.map((each) => each.id).join(', ')}.`;
    throw new UserError('usage', `${found.length} wakes with the event ${id} wait for approval`, help);
  }

  async function requestOf(stored: UnapprovedWake): Promise<ApprovalRequest> {
    const { id, batched, orderKey, createdAt, need } = stored;
    const { actors, routing } = live();
    const actor = actors.get(stored.actor);
    if (!actor)
      throw new UserError('unknown-actor', `The actor of ${id} has been removed`, `Run "orgloop queue discard ${id}".`);
    const [events = []] = await store.wakes.eventsOf([stored]);
    const template = await new WakeTemplates(runtime).of(stored, actor);
    const wake = template.wake(id, events, batched === 1, keyOfGroup(orderKey));
    const message = secrets.redact(actor.instance.preview?.(wake) ?? plainPreview(wake));
    const config = Object.entries(wake.config).filter(([name]) => name !== 'launch_prompt');
    const settings = config.map(([name, value]) => `${name}: ${secrets.redact(stringifyJson(value))}`);
    return {
      id,
      route: routing.routes.get(stored.route)?.name ?? wake.route,
      actor: actor.name,
      key: wake.key,
      events: events.map((event) => event.id),
      since: createdAt,
      strangers: need.strangers,
      settings,
      message,
      digest: digest(stringifyJson([actor.uid, settings, message])),
    };
  }

  return {
    approvalRequest: async ({ id }) => requestOf(await find(id)),

    async decide({ id, verdict, shown }, caller) {
      if (verdict !== 'approved' && verdict !== 'rejected')
        throw new UserError('bad-request', 'The verdict must be "approved" or "rejected"');
      const wake = await find(id);
      const request = await requestOf(wake);
      const decision = { verdict, who: signatureOf(caller), at: clock.now() };
      if (request.digest !== shown || !(await store.approvals.decide(wake, decision, caller.message))) {
        throw new UserError('stale-approval', `${wake.id} has changed since it was shown`, 'Run the command again.');
      }
      return decision;
    },
  };
}

function plainPreview({ prompt, events }: Wake): string {
  return [prompt?.trim(), stringifyJson(events, 2)].filter(Boolean).join('\n\n');
}

async function notWaiting({ store }: Runtime, id: string): Promise<UserError> {
  const [record] = await store.records.events({ id, limit: 1, brief: true });
  const wakes = record?.outcomes.flatMap(({ wake }) => wake ?? []) ?? [];
  const { decision } = wakes.find((wake) => wake.id === id) ?? wakes.find((wake) => wake.decision) ?? {};
  const message = decision
    ? `${decision.who} has already ${decision.verdict} ${id}`
    : `Nothing waits for approval under ${oneLine(id)}`;
  return new UserError('nothing-selected', message, 'See "orgloop queue list --state unapproved".');
}
