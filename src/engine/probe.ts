import type { Clock } from '../base/clock';
import { messageOf } from '../base/errors';
import { oneLine } from '../base/text';
import type { Finding, Instance } from '../sdk/plugin';
import type { Secrets } from './secrets';

const TIMEOUT_MS = 8000;

/** A plugin's own check of itself, bounded in time and with no secret in what it says. */
export async function probe(instance: Instance, offline: boolean, clock: Clock, secrets: Secrets): Promise<Finding[]> {
  const abort = new AbortController();
  const { signal } = abort;
  const cancel = clock.after(TIMEOUT_MS, () => abort.abort(new Error('no answer in 8s')));
  const timedOut = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
  const findings = await Promise.race([(async () => instance.probe?.({ signal, offline }))(), timedOut])
    .catch((error): Finding[] => [{ category: 'service', status: 'warning', detail: messageOf(error) }])
    .finally(cancel);
  return (findings ?? []).map((finding) => ({ ...finding, detail: oneLine(secrets.redact(finding.detail), 1000) }));
}
