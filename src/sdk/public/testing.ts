// `orgloop/sdk/testing`: runs a plugin in a test's own process, under any test runner.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ManualClock } from '../../base/clock';
import type { JsonObject } from '../../base/json';
import type { OrgEvent } from '../../graph/event';
import type { Wake } from '../actor';
import { compileSchema } from '../config/compile';
import { resolveConfig } from '../config/resolve';
import type { Factory, PluginContext } from '../plugin';
import type { JsonSchema } from '../schema';
import type { HookRequest } from '../source';

export { ManualClock };

export interface Started<Instance> {
  plugin: Instance;
  /** An empty folder that is removed when the process ends, unless the context was given another. */
  projectDir: string;
  /** The plugin's clock, unless the context was given another. It moves only when told to. */
  clock: ManualClock;
  warnings: string[];
}

/** Checks `config` and fills in its defaults as the daemon would, then creates the plugin. Throws what is wrong. */
export async function startPlugin<Config, Instance>(
  { schema = {}, create }: { schema?: JsonSchema; create: Factory<Config, Instance> },
  config: JsonObject = {},
  overrides: Partial<PluginContext> = {},
): Promise<Started<Instance>> {
  const clock = new ManualClock();
  const warnings = [] as string[];
  const projectDir = overrides.projectDir ?? scratchFolder();
  const context: PluginContext = {
    name: 'test',
    projectDir,
    dataDir: join(projectDir, '.orgloop', 'data'),
    clock,
    env: () => ({}),
    warn: (message) => void warnings.push(message),
    conceal() {},
    ...overrides,
  };
  const resolved = await resolveConfig({ schema: compileSchema(schema, false) }, config, (name) => context.env()[name]);
  if (resolved.problems.length > 0) throw new Error(resolved.problems.map(({ message }) => message).join('\n'));
  return { plugin: await create(resolved.config as Config, context), projectDir, clock, warnings };
}

let scratchRoot: string | undefined;

function scratchFolder(): string {
  if (scratchRoot === undefined) {
    const root = mkdtempSync(join(tmpdir(), 'orgloop-plugin-'));
    process.once('exit', () => rmSync(root, { recursive: true, force: true }));
    scratchRoot = root;
  }
  return mkdtempSync(join(scratchRoot, 'project-'));
}

let made = 0;

export function anEvent(payload: unknown = {}, more: Partial<OrgEvent> = {}): OrgEvent {
  made++;
  return {
    id: `evt_${made}`,
    timestamp: '2030-01-07T00:00:00.000Z',
    source: 'inbound',
    type: 'resource.changed',
    provenance: { platform: 'webhook' },
    payload,
    trace_id: `trc_${made}`,
    ...more,
  };
}

export function aWake(events: OrgEvent[] = [anEvent()], more: Partial<Wake> = {}): Wake {
  const { config = {} } = more;
  const event = events.at(-1) as OrgEvent;
  const batched = events.length > 1;
  return { id: `wak_${++made}`, route: 'triage', events, event, batched, config, rawConfig: config, ...more };
}

export { attemptOf as anAttempt } from '../attempt';

/** A request with `body` as JSON, or as it is if it is text. */
export function aRequest(body: unknown, headers: Record<string, string> = {}): HookRequest {
  return {
    path: [],
    query: new URLSearchParams(),
    headers: Object.fromEntries(new Headers({ 'content-type': 'application/json', ...headers })),
    body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)),
  };
}
