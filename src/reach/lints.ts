// What `validate` warns of, given what sources emit and what transforms do.
import { groupBy, obtain } from '../base/collections';
import { joinPath, type Path, splitPath } from '../base/dot-path';
import { stringifyJson } from '../base/json';
import { isAboutKind, KIND } from '../engine/conditions';
import { findNode, type Graph, nodesOf } from '../graph/graph';
import type { ExampleEvent } from '../graph/reach';
import type { RouteSpec } from '../graph/specs';
import type { Catalog } from '../sdk/catalog';
import { all, atomsOf, type Formula } from '../sdk/meaning/formula';
import { AS_ARRIVED } from '../sdk/meaning/view';
import { meets } from './conditions';
import { exampleEventOf } from './examples';
import { overlappingGroups } from './overlaps';
import type { Shape } from './shapes';
import { fieldsAt } from './solver/fields';
import { spellingsOf } from './solver/scalars';
import { type Solution, search } from './solver/search';
import { type Unemitted, unemittedIn } from './unemitted';
import { hasVariable } from './variables';
import { Wiring } from './wiring';
import { OutOfWork, Work } from './work';

export type Lint =
  | { code: 'never-matches'; route: RouteSpec }
  /** In the route's `when`, or else in a transform, where it then holds for each route that uses it. */
  | { code: 'never-emitted'; route: RouteSpec; transform?: string; what: Unemitted }
  | { code: 'wakes-twice'; route: RouteSpec; other: RouteSpec; example: ExampleEvent };

/** Bounds on the search for warnings, since a warning is not worth a slow `validate`. */
const MOST_PAIRS_COMPARED = 2000;
const MOST_OVERLAPS = 20;

export async function lintRoutes(graph: Graph, plugins: Catalog): Promise<Lint[]> {
  const linter = new Linter(new Wiring(graph, plugins));
  const routes = nodesOf(graph, 'route');
  return [...(await linter.conditions(routes)), ...(await linter.overlaps(routes))];
}

class Linter {
  readonly #wiring: Wiring;
  readonly #work = new Work();
  /** A short key for each distinct content, and for each node by its name. */
  readonly #keys = new Map<string, string>();
  readonly #contents = {
    actor: new Map<string, string>(),
    source: new Map<string, string>(),
    transform: new Map<string, string>(),
  };

  constructor(wiring: Wiring) {
    this.#wiring = wiring;
  }

  /** Thousands of routes may differ only in texts that nothing else looks at. One of each sort is examined. */
  async conditions(routes: readonly RouteSpec[]): Promise<Lint[]> {
    const lints: Lint[] = [];
    const inSteps = new Map<string, Lint[]>();
    for (const alike of groupBy(routes, (route) => this.#surroundingsOf(route)).values()) {
      const isFree = await this.#freeFields(alike[0] as RouteSpec);
      for (const sort of groupBy(alike, ({ when }) => sortOf(when, isFree)).values()) {
        const route = sort[0] as RouteSpec;
        // Only the first of these routes has had its steps described, and this one's may be copies under other names.
        await this.#wiring.steps.describe([route]);
        const shapes = await this.#shapesFor(route);
        const unemitted = this.#inWhen(route, shapes);
        const isDead = unemitted.length === 0 && this.#find(shapes, this.#wiring.delivers(route)) === 'none';
        for (const each of isDead ? sort : []) lints.push({ code: 'never-matches', route: each });
        // A value that is never emitted is not free, or is of a type that the whole sort shares.
        for (const each of unemitted.length > 0 ? sort : []) {
          lints.push(...this.#inWhen(each, shapes).map((what): Lint => ({ code: 'never-emitted', route: each, what })));
        }
        if (shapes.length > 0) this.#noteSteps(route, shapes, inSteps);
      }
    }
    return [...lints, ...[...inSteps.values()].flat()];
  }

  async overlaps(routes: readonly RouteSpec[]): Promise<Lint[]> {
    const bySource = new Map<string, RouteSpec[]>();
    for (const route of routes) for (const source of route.when.source) obtain(bySource, source, () => []).push(route);
    const lints = new Map<RouteSpec, Lint>();
    let compared = 0;
    for (const [source, own] of bySource) {
      const samePrompt = [...groupBy(own, (route) => route.with?.prompt_file.digest).values()];
      const sameWake = samePrompt.flatMap((alike) => [...groupBy(alike, wakeOf).values()]);
      for (const group of sameWake.flatMap((alike) => overlappingGroups(alike))) {
        await this.#wiring.steps.describe(group);
        const shapes = await this.#wiring.shapesOf(source);
        for (const [position, route] of group.entries()) {
          for (let earlier = 0; earlier < position && !lints.has(route); earlier++) {
            if (compared++ === MOST_PAIRS_COMPARED || lints.size === MOST_OVERLAPS) return [...lints.values()];
            const other = group[earlier] as RouteSpec;
            const example = this.#eventForBoth(shapes, route, other);
            if (example) lints.set(route, { code: 'wakes-twice', route, other, example });
          }
        }
      }
    }
    return [...lints.values()];
  }

  /** Two different scripts or variables may well exclude each other, so only what both routes have is relied on. */
  #eventForBoth(shapes: readonly Shape[], route: RouteSpec, other: RouteSpec): ExampleEvent | undefined {
    const formulas = [route, other].map((each) => this.#wiring.delivers(each));
    const [ours = '', theirs] = formulas.map((formula) =>
      atomsOf(formula)
        .flatMap(({ key, opaque }) => (opaque ? key : []))
        .sort()
        .join(),
    );
    const found = ours === theirs ? this.#find(shapes, all(formulas)) : 'none';
    return typeof found === 'string' || found.undecided !== undefined ? undefined : exampleEventOf(found, route.name);
  }

  #find(shapes: readonly Shape[], goal: Formula): Solution | 'none' | 'unknown' {
    this.#work.beginQuestion();
    try {
      for (const { rule, events } of shapes) {
        const solution = search(all([goal, rule]), events, this.#work);
        if (solution) return solution;
      }
      return 'none';
    } catch (error) {
      if (error instanceof OutOfWork) return 'unknown';
      throw error;
    }
  }

  /** Those of its sources that have the types and kinds that the route takes. */
  async #shapesFor(route: RouteSpec): Promise<Shape[]> {
    const wiring = this.#wiring;
    const ofKind = meets(wiring.conditionsOf(route).filter(isAboutKind), AS_ARRIVED, wiring.variables);
    const shapes = await Promise.all(route.when.source.map((source) => wiring.shapesOf(source)));
    return shapes.flat().filter((shape) => this.#find([shape], ofKind) !== 'none');
  }

  #inWhen(route: RouteSpec, shapes: readonly Shape[]): Unemitted[] {
    if (shapes.length === 0) return [];
    return this.#wiring.conditionsOf(route).flatMap((condition) => {
      if (isAboutKind(condition)) return [];
      const values = condition.wanted.filter((value) => !hasVariable(value));
      // Someone who lists both 7 and "7" is not sure of the type, and need not be.
      const spellings = [...groupBy(values, String).values()];
      return unemittedIn(shapes, condition.path, spellings);
    });
  }

  /** A transform may serve several sources, so each finding is kept only while it holds for all of its routes. */
  #noteSteps(route: RouteSpec, shapes: readonly Shape[], found: Map<string, Lint[]>): void {
    for (const { transform, view, passes } of this.#wiring.steps.chainOf(route).on(AS_ARRIVED).byStep) {
      for (const { key, field, opaque } of atomsOf(passes)) {
        if (!field || opaque || !(field.test.values ?? field.test.pattern)) continue;
        if (view.identify(field.path) !== AS_ARRIVED.identify(field.path)) continue;
        const here = unemittedIn(shapes, field.path, field.test.values?.map(spellingsOf) ?? []);
        const stillHolds = (lint: Lint): boolean =>
          lint.code === 'never-emitted' && here.some((what) => what.code === 'field' || isSame(what, lint.what));
        const lints = here.map((what): Lint => ({ code: 'never-emitted', route, transform, what }));
        const test = `${this.#contentOf('transform', transform)} ${key}`;
        const earlier = found.get(test);
        const wasAbsent = earlier?.some((lint) => lint.code === 'never-emitted' && lint.what.code === 'field');
        found.set(test, earlier && !wasAbsent ? earlier.filter(stillHolds) : lints);
      }
    }
  }

  /** Says of a field whether one text in it is as good as another, for routes with these sources and steps. */
  async #freeFields(route: RouteSpec): Promise<(field: string) => boolean> {
    const wiring = this.#wiring;
    await wiring.steps.describe([route]);
    const shapes = (await Promise.all(route.when.source.map((source) => wiring.shapesOf(source)))).flat();
    const others = [wiring.delivers({ ...route, when: { source: [] } }), ...shapes.map(({ rule }) => rule)];
    const tested = others.flatMap(atomsOf).flatMap(({ field }) => (field && !isOfType(field.test) ? [field.path] : []));
    const known = new Map<string, boolean>();
    return (field) =>
      obtain(known, field, () => {
        const path = splitPath(field);
        const isOpen = shapes.every(({ events }) => fieldsAt(events, path).every(({ values }) => !values));
        return isOpen && !tested.some((other) => startsAlike(path, other));
      });
  }

  /** Equal for routes whose sources, steps and actor's identities are alike, whatever their names. */
  #surroundingsOf({ when, transforms = [], then, wake }: RouteSpec): string {
    let key = this.#contentOf('actor', then.actor);
    if (wake?.until) key += stringifyJson([wake.until, when]);
    for (const source of when.source) key += this.#contentOf('source', source);
    for (const step of transforms) {
      key += this.#contentOf('transform', step.ref);
      if (step.config || step.on_error) key += stringifyJson([step.config, step.on_error]);
    }
    return key;
  }

  #contentOf(kind: 'actor' | 'source' | 'transform', name: string): string {
    return obtain(this.#contents[kind], name, () => {
      const spec = findNode(this.#wiring.graph, kind, name);
      const content = spec?.kind === 'actor' ? [spec.identities] : { ...spec, name: undefined, description: undefined };
      return obtain(this.#keys, stringifyJson(content), () => `${this.#keys.size} `);
    });
  }
}

const KIND_FIELD = joinPath(KIND);

function sortOf({ events, kinds, filter, include_own }: RouteSpec['when'], isFree: (field: string) => boolean): string {
  const areKindsFree = isFree(KIND_FIELD) && filter?.[KIND_FIELD] === undefined;
  let key = `${events} ${include_own} ${kinds && !areKindsFree ? JSON.stringify(kinds) : ''}`;
  for (const field in filter) {
    const wanted = filter[field];
    const isText = Array.isArray(wanted)
      ? wanted.every((each) => typeof each === 'string')
      : typeof wanted === 'string';
    key += isText && isFree(field) ? `\n${field}` : `\n${field} ${JSON.stringify(wanted)}`;
  }
  return key;
}

/** Equal for routes that wake the same actor in the same way, apart from their prompt files. */
function wakeOf({ then, wake }: RouteSpec): string {
  return then.config || wake?.mode ? stringifyJson([then.actor, then.config, wake?.mode, wake?.schedule]) : then.actor;
}

function isOfType({ values, bound, pattern }: { values?: unknown; bound?: unknown; pattern?: unknown }): boolean {
  return values === undefined && bound === undefined && pattern === undefined;
}

function startsAlike(path: Path, other: Path): boolean {
  return path.every((step, depth) => depth >= other.length || step === other[depth]);
}

function isSame(what: Unemitted, other: Unemitted): boolean {
  return what.code === 'value' && other.code === 'value' && what.value === other.value;
}
