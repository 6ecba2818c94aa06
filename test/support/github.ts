import { github as polled } from '../../src/plugins/github';
import { startGithub } from '../fakes/github';
import { signedDelivery } from '../fakes/github-repository';
import { driveSource, skewedClocks } from './source';

export const secret = 'hush';

/** A fake GitHub, and a source that watches it. */
export async function setUp(config = {}, definition = polled, options = {}) {
  const { clock, theirs } = skewedClocks();
  const github = await startGithub({ clock: theirs, ...options });
  const base = { base_url: github.url, token: github.token, ...(definition === polled && { repo: 'acme/widgets' }) };
  const source = await driveSource(definition, JSON.parse(JSON.stringify({ ...base, ...config })), { clock });
  const deliver = async (hook, how) => source.receive(await signedDelivery(hook, secret, how));
  /** Sends the webhooks that are waiting, and gives their events. */
  async function deliverAll() {
    const events = [];
    for (const hook of github.hooks.splice(0)) events.push(...(await deliver(hook)).events);
    return events;
  }
  const probe = () => source.plugin.probe({ signal: new AbortController().signal, offline: false });
  return { github, source, clock, theirs, deliver, deliverAll, probe };
}
