// Takes a webhook from a service that we also know by polling, where one request gives any number of events.
import { isObject } from '../../base/json';
import type { Emission } from '../../graph/event';
import { HookRefusal, type HookRequest, type HookResult } from '../source';
import type { Particulars } from './particulars';
import type { Sender } from './sender';

/** `interpret` gives the events, or the reason for none, which the sender's own log of deliveries then shows. */
export async function receiveFrom<Body>(
  sender: Sender,
  request: HookRequest,
  interpret: (body: Body, particulars: Particulars) => Promise<Emission[] | string>,
): Promise<HookResult> {
  const { payload, verified, ...particulars } = sender.open(request);
  if (!isObject(payload)) throw new HookRefusal(400, 'The body is not a JSON object');
  const result = await interpret(payload as Body, particulars).catch((error: unknown) => {
    // A `TypeError` means a body of the wrong shape. It gets a 400, since a 500 would have the sender try it again.
    throw error instanceof TypeError ? new HookRefusal(400, `The body has the wrong shape: ${error.message}`) : error;
  });
  const { deliveryId } = particulars;
  const [events, reason] = typeof result === 'string' ? [[], result] : [result];
  return {
    verified,
    events: events.map((event, index) => ({ ...(deliveryId && { deliveryId: `${deliveryId}/${index}` }), ...event })),
    reply: (ids) => ({
      ok: true,
      events_created: ids.length,
      event_ids: ids,
      ...(reason && { filtered: true, reason }),
    }),
  };
}
