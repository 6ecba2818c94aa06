import { parseDuration } from '../../base/units';
import { type RouteEntry, schema } from '../../generated/route';
import { defaultApproval } from '../../graph/approval';
import { DEFAULTS } from '../../graph/defaults';
import type { WakeSpec } from '../../graph/specs';
import { hasReference } from '../../graph/variables';
import { alternatives } from '../../sdk/config/explain';
import { canonical } from '../../sdk/config/shape';
import { lessDefaults, type ValidPart } from '../entries';
import type { Report, Site } from '../report';

type Wake = NonNullable<ValidPart<RouteEntry>['wake']>;

/** The keys that only some modes have. */
const MODES_OF: Partial<Record<keyof Wake, string[]>> = {
  cooldown: ['batch'],
  wait: ['batch'],
  max_wait: ['batch'],
  max_events: ['batch', 'digest'],
  schedule: ['digest'],
  timezone: ['digest'],
};

/** `site` is that of the `wake` map. `isGiven` also knows the keys that `written` lacks because they are mistaken. */
export function compileWake(
  report: Report,
  site: Site,
  written: Wake,
  isGiven: (key: keyof Wake) => boolean,
  forAgent: boolean,
): WakeSpec | undefined {
  const complain = (key: string, message: string, help?: string): void =>
    report.add(site, { path: [key], onKey: true, code: 'bad-wake', message, help });
  const mode = written.mode ?? 'each';
  for (const [key, modes] of Object.entries(MODES_OF)) {
    if (!(key in written) || modes.includes(mode)) continue;
    complain(key, `"${key}" does nothing in the mode ${mode}`, `Set "mode" to ${alternatives(modes)}, or remove it.`);
  }
  if (mode === 'digest' && written.timezone !== undefined && !isGiven('schedule')) {
    complain('timezone', '"timezone" does nothing without "schedule"');
  }
  const { wait, max_wait: maxWait = DEFAULTS.wake.max_wait } = written;
  if (mode === 'batch' && written.max_wait !== undefined && !isGiven('wait')) {
    complain('max_wait', '"max_wait" does nothing without "wait"');
  }
  const isMistaken = written.max_wait === undefined && isGiven('max_wait');
  const isKnown = wait !== undefined && !isMistaken && !hasReference(wait) && !hasReference(maxWait);
  if (mode === 'batch' && isKnown && parseDuration(wait) > parseDuration(maxWait)) {
    const message = `"wait" is cut short by "max_wait", which is ${maxWait}`;
    report.warn(site, { path: ['wait'], code: 'bad-wake', message, help: 'Raise "max_wait".' });
  }
  const budget = forAgent ? DEFAULTS.agent.budget : 'none';
  const defaults = { ...DEFAULTS.wake, mode: 'each', budget, approval: defaultApproval(forAgent) };
  return lessDefaults(canonical(schema.json.properties?.wake, { ...written, until: undefined }), defaults) as
    | WakeSpec
    | undefined;
}
