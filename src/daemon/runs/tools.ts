// What a run's token allows. Every argument comes from an agent, and so is checked here.
import { UserError } from '../../base/errors';
import { isObject } from '../../base/json';
import { didYouMean } from '../../base/suggest';
import type { ControlApi, InboxPage } from '../../control/api';
import type { Emission } from '../../graph/event';
import type { RunTools } from '../../graph/run-tools';
import type { Wake } from '../../sdk/actor';
import type { Runtime } from '../runtime';

/** The text of two commands, which `cli` hands to the daemon since their words belong to the views. */
export type Reports = Pick<RunTools, 'status' | 'why'>;

/** The run that a token belongs to. */
export interface ToolUser {
  actor: string;
  wake: Pick<Wake, 'id' | 'key'>;
}

interface Parts {
  runtime: Runtime;
  /** Its changes go into the audit trail under the run's name. */
  api: Pick<ControlApi, 'emit' | 'inboxRead' | 'inboxAcknowledge'>;
  reports: Reports;
}

export function toolsFor({ actor, wake }: ToolUser, { runtime, api, reports }: Parts): RunTools {
  let receipt: InboxPage['receipt'] | undefined;
  return {
    async emit({ source: name, kind = 'unknown', payload = {} }) {
      const sources = runtime.topology?.sources;
      const source = sources?.get(text('source', name));
      if (!source) {
        const help = didYouMean(name, [...(sources?.keys() ?? [])]) ?? 'The status tool lists the sources.';
        throw new UserError('unknown-source', `The project declares no source named "${name}"`, help);
      }
      if (!isObject(payload)) throw new UserError('bad-request', '"payload" must be an object');
      // The daemon writes the provenance, so that a run cannot pass for a person or leave its trace.
      const emission: Emission = {
        provenance: {
          platform: source.spec.plugin,
          platform_event: text('kind', kind),
          author: actor,
          author_type: 'bot',
        },
        payload,
        cause: wake.id,
      };
      return { event_id: (await api.emit({ source: name, events: [emission] })).ids[0] };
    },

    async inboxRead({ key = wake.key, limit }) {
      if (key === undefined) throw new UserError('bad-request', 'This run has no key, so "key" must name the inbox');
      if (limit !== undefined && !(Number.isInteger(limit) && limit > 0))
        throw new UserError('bad-request', '"limit" must be a positive whole number');
      const page = await api.inboxRead({ key: text('key', key), limit, actor });
      receipt = page.receipt;
      return { events: page.events, remaining: page.remaining, launch_prompt: page.launch_prompt };
    },

    async inboxAcknowledge() {
      if (receipt) await api.inboxAcknowledge({ receipt });
    },

    status: () => reports.status({}),

    why: ({ id, route }) =>
      reports.why({
        id: id === undefined && route !== undefined ? undefined : text('id', id ?? wake.id),
        route: route === undefined ? undefined : text('route', route),
      }),
  };
}

function text(name: string, value: unknown): string {
  if (typeof value === 'string') return value;
  throw new UserError('bad-request', `"${name}" must be text`);
}
