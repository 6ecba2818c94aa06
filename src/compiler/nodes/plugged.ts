// Sources, actors, transforms and loggers: the nodes that are a plugin and its config.

import { UserError } from '../../base/errors';
import { isObject, type JsonObject, sortKeys } from '../../base/json';
import { type ActorEntry, schema as actorSchema } from '../../generated/actor';
import { type SourceEntry, schema as sourceSchema } from '../../generated/source';
import type { TransformEntry } from '../../generated/transform';
import { DEFAULTS } from '../../graph/defaults';
import type { ActorSpec, NodeSpec, PluginSpec, SourceSpec, TransformSpec } from '../../graph/specs';
import type { ActorDefinition } from '../../sdk/actor';
import type { Role } from '../../sdk/catalog';
import { checkValue, hasErrors, withDefaults } from '../../sdk/config';
import { canonical, withoutBlanks } from '../../sdk/config/shape';
import type { SourceDefinition } from '../../sdk/source';
import { lessDefaults, type ValidPart } from '../entries';
import type { Declaration } from '../modules/expand';
import { type Site, within } from '../report';
import { withText } from '../yaml/spelling';
import type { Context, Plugged } from './context';
import { policyOf, policyOfTransform } from './on-error';
import type { Plugin } from './plugin-finder';
import { attachProgram } from './programs';

export type PluggedEntry = ValidPart<SourceEntry & ActorEntry & TransformEntry>;

const PLUGIN_KEYS = { source: 'connector', actor: 'connector', transform: 'package', logger: 'type' } as const;

/** The fields that every kind of node has. */
export function describe(
  spec: NodeSpec,
  entry: Pick<PluggedEntry, 'description' | 'labels' | 'prevent_destroy'>,
): void {
  if (entry.description) spec.description = entry.description;
  const labels = entry.labels && Object.entries(sortKeys(entry.labels)).map(([key, value]) => [key, String(value)]);
  if (labels?.length) spec.labels = Object.fromEntries(labels);
  if (entry.prevent_destroy) spec.prevent_destroy = true;
}

export async function compilePlugged(
  context: Context,
  role: Role,
  name: string,
  entry: PluggedEntry,
  declaration: Declaration,
): Promise<Plugged | undefined> {
  const { report, configs, finder } = context;
  const { site, scope } = declaration;
  const isScript = role === 'transform' && checkTransform(context, entry, declaration);
  const key = PLUGIN_KEYS[role];
  const wanted = isScript ? 'script' : entry[key];
  const plugin =
    wanted === undefined
      ? undefined
      : report.attempt(site, [key], () => finder.find(role, wanted, scope.home, site.file));
  const { script, timeout_ms } = entry;
  const attach = (): unknown => script && context.attachments.script(scope.home, site.file, script);
  const file = isScript ? report.attempt(site, ['script'], attach) : undefined;

  let written: JsonObject =
    (isScript ? lessDefaults({ timeout_ms }) : withText(plugin?.schema?.json, entry.config)) ?? {};
  const poll = role === 'source' ? pollOf(context, entry, site) : undefined;
  if (role === 'source' && plugin?.definition && 'poll' in written) written = withoutKey(written, 'poll');
  // A filter that has lost its conditions would pass everything, so a transform's blank keys stay errors.
  if (role !== 'transform') written = withoutBlanks(plugin?.schema?.json, written);
  const at = isScript ? site : within(site, 'config');
  const problems = plugin ? await configs.check(plugin, written) : [];
  report.addAll(at, problems);
  if (!plugin || hasErrors(problems)) return void configs.conceal(plugin?.schema?.json, written);

  const schema = plugin.schema?.json;
  const filled = withDefaults(schema, written);
  const config = configs.finish(at, schema, plugin.definition?.complete?.(filled) ?? filled, !plugin.definition);
  const spec = { kind: role, name, plugin: plugin.name, config } as PluginSpec;
  describe(spec, entry);
  attachProgram(context, spec, schema, at);
  if (spec.kind === 'source') Object.assign(spec, sourceFields(context, spec, plugin, entry, site, poll));
  if (spec.kind === 'actor') Object.assign(spec, actorFields(plugin, entry));
  if (spec.kind === 'actor' && spec.spend) checkSpend(context, site, plugin, config);
  const onError = policyOf(entry.on_error);
  if (spec.kind === 'transform') {
    const fields = { script: file as TransformSpec['script'], on_error: policyOfTransform(plugin, onError) };
    Object.assign(spec, lessDefaults(fields));
  }
  return { spec, plugin, written, onError };
}

function withoutKey(map: JsonObject, key: string): JsonObject {
  return Object.fromEntries(Object.entries(map).filter(([each]) => each !== key));
}

/** Whether it is a script. */
function checkTransform({ report }: Context, entry: PluggedEntry, { site, value }: Declaration): boolean {
  const has = (key: string): boolean => isObject(value) && value[key] != null;
  const type = entry.type ?? (has('script') ? 'script' : 'package');
  report.attempt(site, [], () => {
    if (!isObject(value) || (has(type) && entry.package !== 'script')) return;
    if (!entry.type) throw new UserError('missing-key', 'A transform needs "package" or "script"');
    throw new UserError('missing-key', `A transform of type ${type} needs "${has(type) ? 'script' : type}"`);
  });
  if (has('script') && has('package')) {
    const path = [type === 'script' ? 'package' : 'script'];
    report.add(site, { path, onKey: true, message: 'A transform has "package" or "script", never both' });
  }
  const idle = type === 'script' ? 'config' : 'timeout_ms';
  if (has(idle) && !(isObject(entry[idle]) && Object.keys(entry[idle]).length === 0)) {
    report.warn(site, {
      path: [idle],
      onKey: true,
      code: 'no-effect',
      message: `"${idle}" has no effect on a ${type}`,
    });
  }
  return type === 'script';
}

interface Poll {
  interval: string;
  site: Site;
}

/** `poll` may stand beside `config` or in it. */
function pollOf({ report }: Context, entry: PluggedEntry, site: Site): Poll | undefined {
  const beside = entry.poll?.interval;
  const inside = entry.config?.poll;
  if (inside != null) {
    const problems = checkValue(sourceSchema, { id: 'id', connector: 'connector', poll: inside });
    report.addAll(within(site, 'config'), problems);
    const interval = problems.length === 0 ? (inside as SourceEntry['poll'])?.interval : undefined;
    if (interval !== undefined && beside !== undefined && interval !== beside) {
      const message = '"poll" stands both beside "config" and in it';
      report.add(site, { path: ['config', 'poll'], onKey: true, message, help: 'Keep one.' });
    }
    if (interval !== undefined) return { interval, site: within(site, 'config', 'poll') };
  }
  return beside === undefined ? undefined : { interval: beside, site: within(site, 'poll') };
}

function sourceFields(
  { report, pollInterval }: Context,
  { config }: SourceSpec,
  plugin: Plugin,
  entry: PluggedEntry,
  site: Site,
  poll: Poll | undefined,
): Partial<SourceSpec> | undefined {
  const intake = (plugin.definition as SourceDefinition | undefined)?.intake(config);
  const isPolled = !intake || intake.poll === 'interval';
  if (poll && !isPolled) {
    const why = intake.poll === 'self' ? 'keeps its own time' : 'is pushed to, not polled';
    const message = `"poll" has no effect: this source ${why}`;
    report.warn(poll.site, { onKey: true, code: 'no-effect', message, help: 'Remove it.' });
  }
  if (entry.public && intake && !intake.push && !intake.namespaces?.length) {
    const message = '"public" has no effect: this source takes no requests';
    report.warn(site, { path: ['public'], onKey: true, code: 'no-effect', message });
  }
  const fields = {
    poll: isPolled ? { interval: poll?.interval ?? pollInterval } : undefined,
    emits: entry.emits?.length ? entry.emits : undefined,
    public: entry.public,
  };
  return lessDefaults(canonical(sourceSchema.json, fields), { public: false }) as Partial<SourceSpec> | undefined;
}

/** A limit on an actor whose runs report no cost would never be reached, and only look like a safeguard. */
function checkSpend({ report }: Context, site: Site, { name, definition }: Plugin, config: JsonObject): void {
  const costs = (definition as ActorDefinition | undefined)?.costs?.(config) ?? {
    message: `A ${name} actor does not report what a wake costs`,
    help: 'Limit its wakes with wake.budget on its routes.',
  };
  if (typeof costs === 'string') return;
  const message = `${costs.message}, so "spend" could not be kept to`;
  report.add(site, { path: ['spend'], onKey: true, code: 'bad-spend', message, help: costs.help });
}

function actorFields({ definition }: Plugin, entry: PluggedEntry): Partial<ActorSpec> | undefined {
  const { agent, timeout: own } = (definition ?? {}) as Partial<ActorDefinition>;
  const { concurrency, timeout, spend, identities } = entry;
  const defaults = {
    concurrency: DEFAULTS[agent ? 'agent' : 'actor'].concurrency,
    timeout: own ?? DEFAULTS.actor.timeout,
  };
  const fields = { concurrency, timeout, spend, identities: identities?.length ? identities : undefined };
  const spelt = <T>(value: T): T => canonical(actorSchema.json, value);
  return lessDefaults(spelt(fields), spelt(defaults)) as Partial<ActorSpec> | undefined;
}
