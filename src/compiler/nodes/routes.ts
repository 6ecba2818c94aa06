import { obtain } from '../../base/collections';
import { readPath } from '../../base/dot-path';
import type { JsonObject } from '../../base/json';
import { didYouMean } from '../../base/suggest';
import { type RouteEntry, schema } from '../../generated/route';
import { DEFAULTS } from '../../graph/defaults';
import type { DeliverySpec, FileRef, RouteSpec, StepSpec, TransformSpec } from '../../graph/specs';
import type { ActorDefinition } from '../../sdk/actor';
import { checkValue, hasErrors, withDefaults } from '../../sdk/config';
import { idleKey } from '../../sdk/config/problems';
import { canonical } from '../../sdk/config/shape';
import type { Problem } from '../../sdk/schema';
import { lessDefaults, type ValidPart } from '../entries';
import type { Declaration } from '../modules/expand';
import { type Site, within } from '../report';
import type { CachedRoute } from '../route-cache';
import { withText } from '../yaml/spelling';
import type { Context, Plugged } from './context';
import { idleRouteKeys } from './idle-keys';
import { policyOf, policyOfStep, policyOfTransform } from './on-error';
import { describe } from './plugged';
import { refuseProgramOfStep } from './programs';
import { compileWake } from './wake';
import { Conditions } from './when';

type Route = ValidPart<RouteEntry>;
type Step = NonNullable<NonNullable<Route['transforms']>[number]>;

const THEN = schema.json.properties?.then?.properties ?? {};
/** The keys of `then.config` that every actor has. */
const COMMON_KEYS = Object.keys(THEN.config?.properties ?? {});
const PROMPT_PATH = ['with', 'prompt_file'];
const DELIVERY_DEFAULTS = { retry: DEFAULTS.retry, circuit_breaker: DEFAULTS.circuit_breaker };

export class Routes {
  readonly #context: Context;
  readonly #conditions: Conditions;
  /** Checks that have to wait for a plugin. They are kept apart, so that a route costs no promise. */
  readonly #later: (() => Promise<void>)[] = [];
  // Thousands of routes name the same few nodes and prompts, and share one object for each.
  readonly #actors = new Map<string | undefined, Plugged | undefined>();
  readonly #plainSteps = new Map<string, StepSpec>();
  readonly #prompts = new Map<FileRef, RouteSpec['with']>();

  constructor(context: Context) {
    this.#context = context;
    this.#conditions = new Conditions(context);
  }

  compile(name: string, entry: Route, declaration: Declaration): RouteSpec {
    const { report, names, plugged } = this.#context;
    const { site, scope } = declaration;
    const { actor: wanted, config, delivery } = entry.then ?? {};
    const actor = wanted === undefined ? undefined : names.resolve('actor', scope, wanted, site, ['then', 'actor']);
    const target = obtain(this.#actors, actor, () => plugged.get(`actor.${actor}`));
    const definition = target?.plugin.definition as ActorDefinition | undefined;
    const when = this.#conditions.compile(entry.when ?? {}, declaration);
    const spec: RouteSpec = { kind: 'route', name, when, then: { actor: actor ?? '' } };
    describe(spec, entry);

    if (entry.transforms?.length) {
      // A step is missing only after a mistake, and a filtered list takes more memory.
      const steps = entry.transforms.map((step, index) => step && this.#step(step, index, declaration, definition));
      spec.transforms = (steps.includes(undefined) ? steps.filter(Boolean) : steps) as StepSpec[];
    }
    if (config || definition?.routeSchema) {
      const finished = this.#actorConfig(target, config ?? {}, within(site, 'then', 'config'));
      if (Object.keys(finished).length > 0) spec.then.config = finished;
      if (config) this.#checkInbox(entry, declaration);
    }
    report.addAll(site, idleRouteKeys(entry, definition));
    const rules = delivery && lessDefaults(canonical(THEN.delivery, delivery), DELIVERY_DEFAULTS);
    if (rules) spec.then.delivery = rules as DeliverySpec;
    this.#attachPrompt(spec, promptOf(entry), declaration);
    // With `mode` itself misspelt, the other keys cannot be judged.
    if (entry.wake && (entry.wake.mode || !readPath(declaration.value, ['wake', 'mode']))) {
      const isGiven = (key: string): boolean => readPath(declaration.value, ['wake', key]) != null;
      const wake = compileWake(report, within(site, 'wake'), entry.wake, isGiven, definition?.agent === true);
      if (wake) spec.wake = wake;
      if (entry.wake.until) this.#addUntil(spec, entry.wake.until, site);
      const problem = target && wake?.mode && wake.max_events !== 1 && definition?.checkBatch?.(target.written);
      if (problem) report.add(site, { ...problem, path: ['wake', 'mode'], code: 'bad-wake' });
    }
    return spec;
  }

  /** Takes a route from the cache, and redoes only what depends on other files: built-in transforms and the prompt. */
  reuse({ spec, prompt }: CachedRoute, declaration: Declaration): RouteSpec {
    const { site, scope } = declaration;
    spec.transforms?.forEach(({ ref }, index) => {
      if (this.#context.names.find('transform', scope, ref) === undefined) this.#builtIn(ref, site, index);
    });
    this.#attachPrompt(spec, prompt, declaration);
    return spec;
  }

  async finish(): Promise<void> {
    for (const check of this.#later) await check();
  }

  #attachPrompt(spec: RouteSpec, written: string | string[] | undefined, { site, scope }: Declaration): void {
    const { report, attachments } = this.#context;
    if (written === undefined) return;
    const file = report.attempt(site, PROMPT_PATH, () => attachments.prompt(scope, site.file, written));
    if (file) spec.with = obtain(this.#prompts, file, () => ({ prompt_file: file }));
    else delete spec.with;
  }

  #step(
    { ref, config: given, on_error }: Step,
    index: number,
    { site, scope }: Declaration,
    actor: ActorDefinition | undefined,
  ): StepSpec | undefined {
    const { report, names, plugged, configs } = this.#context;
    if (ref === undefined) return undefined;
    const name =
      names.find('transform', scope, ref) ??
      (names.whereDisabled('transform', scope, ref) ? undefined : this.#builtIn(ref, site, index)) ??
      names.resolve('transform', scope, ref, site, ['transforms', index, 'ref']);
    const isPlain = !given && !on_error && !actor?.holdsOnError;
    if (name !== undefined && isPlain) return obtain(this.#plainSteps, name, () => ({ ref: name }));
    const target = plugged.get(`transform.${name}`);
    if (name === undefined || !target) {
      configs.conceal(undefined, given);
      return name === undefined ? undefined : { ref: name };
    }
    const step: StepSpec = { ref: name };
    const policy = policyOfStep(target, policyOf(on_error), actor);
    if (policy) step.on_error = policy;
    const { plugin, written } = target;
    const at = given && within(site, 'transforms', index, 'config');
    const config =
      at && plugin.name === 'script' ? this.#scriptConfig(given, at) : withText(plugin.schema?.json, given);
    if (at && config && Object.keys(config).length > 0) {
      refuseProgramOfStep(this.#context, config, plugin.schema?.json, at);
      this.#later.push(async () => {
        const problems = await configs.check(plugin, { ...written, ...config });
        // The definition's own warnings were given where it stands.
        report.addAll(
          at,
          problems.filter(({ severity, path }) => severity !== 'warning' || `${path[0]}` in config),
        );
        if (hasErrors(problems)) configs.conceal(plugin.schema?.json, config);
        else step.config = configs.finish(at, plugin.schema?.json, config, !plugin.definition);
      });
    }
    return step;
  }

  #scriptConfig({ timeout_ms, ...idle }: JsonObject, site: Site): JsonObject {
    for (const key of Object.keys(idle)) this.#context.report.add(site, idleKey(key, 'a script is given no config'));
    this.#context.configs.conceal(undefined, idle);
    return timeout_ms === undefined ? {} : { timeout_ms };
  }

  /** A built-in transform that needs no settings needs no declaration either. */
  #builtIn(ref: string, site: Site, index: number): string | undefined {
    const { catalog, plugged, graph, report, configs } = this.#context;
    const definition = catalog.find('transform', ref);
    if (definition?.name !== ref || ref === 'script' || checkValue(definition.schema, {}).length > 0) return undefined;
    if (plugged.has(`transform.${ref}`)) return ref;
    const plugin = { name: ref, definition, schema: definition.schema };
    const config = canonical(definition.schema.json, withDefaults(definition.schema.json, {}));
    const spec: TransformSpec = { kind: 'transform', name: ref, plugin: ref, config };
    const policy = policyOfTransform(plugin, undefined);
    if (policy) spec.on_error = policy;
    plugged.set(`transform.${ref}`, { spec, plugin, written: {} });
    graph.nodes[`transform.${ref}`] = spec;
    this.#later.push(async () => {
      if ((await configs.check(plugin, {})).length === 0) return;
      const help = 'The built-in of that name needs settings: declare it under "transforms".';
      const message = `No transform is named "${ref}"`;
      report.add(site, { path: ['transforms', index, 'ref'], code: 'unknown-transform', message, help });
    });
    return ref;
  }

  #actorConfig(actor: Plugged | undefined, given: JsonObject, site: Site): JsonObject {
    const { report, configs } = this.#context;
    const definition = actor?.plugin.definition as ActorDefinition | undefined;
    const own = definition?.routeSchema;
    const written = withText(own?.json, given);
    const isOwn = (key: string): boolean => !COMMON_KEYS.includes(key) || own?.json.properties?.[key] !== undefined;
    const particular = Object.fromEntries(Object.entries(written).filter(([key]) => isOwn(key)));
    const problems = own ? checkValue(own, particular) : definition ? idleKeys(particular, definition.name) : [];
    if (actor && !hasErrors(problems)) problems.push(...(definition?.checkRoute?.(particular, actor.written) ?? []));
    report.addAll(site, problems);
    if (!actor || hasErrors(problems)) {
      configs.conceal(own?.json, written);
      return {};
    }
    const finished = configs.finish(site, own?.json, withDefaults(own?.json, written), !own);
    const { inbox, inbox_ttl, ...rest } = canonical({ properties: THEN.config?.properties }, finished);
    return { ...rest, ...lessDefaults({ inbox, inbox_ttl }, { inbox: false, inbox_ttl: DEFAULTS.inbox_ttl }) };
  }

  #addUntil(spec: RouteSpec, written: NonNullable<NonNullable<Route['wake']>['until']>, site: Site): void {
    const until = this.#conditions.compileUntil(written, spec.when.source, site);
    spec.wake = { ...spec.wake, until };
    const complain = (message: string, help: string): void =>
      this.#context.report.add(site, { path: ['wake', 'until'], onKey: true, code: 'bad-wake', message, help });
    if (Object.keys(until).length === 0)
      complain('Every event meets this "until", so nobody would be woken', 'Give it "kinds" or a "filter".');
    const { inbox, session_key } = spec.then.config ?? {};
    if (!spec.wake.key && !(inbox && session_key))
      complain('"until" ends a key, and this route has none', 'Add a "key", such as "{{payload.pr_number}}".');
  }

  #checkInbox({ then, wake }: Route, { site, value }: Declaration): void {
    const { report } = this.#context;
    if (!then?.config?.inbox) return;
    const path = ['then', 'config', 'inbox'];
    if (!readPath(value, ['then', 'config', 'session_key'])) {
      report.warn(site, {
        path,
        onKey: true,
        code: 'no-effect',
        message: '"inbox" has no effect without "session_key"',
      });
    } else if (wake?.mode && wake.mode !== 'each') {
      const message = `A route has an inbox or the wake mode ${wake.mode}, never both`;
      report.add(site, { path, onKey: true, code: 'bad-wake', message });
    } else if (wake?.approval === 'always') {
      const message = 'An actor drains its inbox by itself, so not every event in it can be approved';
      const help = 'Use "wake.mode: batch" in place of the inbox, or "approval: strangers".';
      report.add(site, { path: ['wake', 'approval'], code: 'bad-wake', message, help });
    }
  }
}

/** Only warnings, since OrgLoop 0.7.9 let any key stand here. */
function idleKeys(config: JsonObject, plugin: string): Problem[] {
  return Object.keys(config).map((key) => ({
    path: [key],
    onKey: true,
    severity: 'warning',
    code: 'no-effect',
    message: `"${key}" has no effect on a ${plugin} actor`,
    help: didYouMean(key, COMMON_KEYS),
  }));
}

/** `with.prompt_file` as written. A list has a gap only after a mistake, which has been reported. */
export function promptOf(route: Route): string | string[] | undefined {
  const written = route.with?.prompt_file;
  return Array.isArray(written) ? written.filter((path) => path !== undefined) : written;
}
