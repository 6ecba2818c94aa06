import { ManualClock } from '../../src/base/clock';
import { createPlugin } from './plugin';

const REMEMBERED_MS = 3 * 86_400_000;

/** A service's clock that is hours away from ours, as a laptop's may be. */
export function skewedClocks() {
  const clock = new ManualClock();
  return { clock, theirs: { now: () => clock.now() - 5 * 3_600_000 } };
}

/** Runs a source as the daemon does: the cursor is stored as JSON with the events, and ids are kept for three days. */
export async function driveSource(definition, config, overrides = {}) {
  const created = await createPlugin(definition, config, overrides);
  const { clock } = created;
  const remembered = new Map();
  const take = (events) =>
    events.filter((event) => {
      if (remembered.get(event.deliveryId) > clock.now()) return false;
      remembered.set(event.deliveryId, clock.now() + REMEMBERED_MS);
      return source.taken.push(event);
    });
  const run = () => source.plugin.poll(source.cursor, new AbortController().signal);
  const source = {
    ...created,
    cursor: undefined,
    taken: [],
    async poll() {
      const result = await run();
      source.cursor = JSON.parse(JSON.stringify(result.cursor));
      take(result.events);
      return result;
    },
    /** Polls, and dies before the result is stored. */
    async crash() {
      await run().catch(() => {});
      source.plugin = (await createPlugin(definition, config, { ...overrides, clock })).plugin;
    },
    async receive({ text, headers }) {
      const result = await source.plugin.receive({
        path: [],
        query: new URLSearchParams(),
        headers,
        body: Buffer.from(text),
      });
      take(result.events);
      return { ...result, reason: result.reply([]).reason };
    },
  };
  return source;
}

export const kindsOf = (events) => events.map(({ provenance }) => provenance.platform_event);
