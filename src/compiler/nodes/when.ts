// A route's `when`, and the conditions in it that can never hold.
import { canonicalPath, joinPath, splitPath } from '../../base/dot-path';
import { didYouMean } from '../../base/suggest';
import type { RouteEntry } from '../../generated/route';
import { SYSTEM_KINDS, SYSTEM_SOURCE } from '../../graph/address';
import { EVENT_TYPES, type EventType } from '../../graph/event';
import type { RouteSpec, Scalar, SourceSpec, WakeSpec } from '../../graph/specs';
import { hasReference } from '../../graph/variables';
import { alternatives } from '../../sdk/config/explain';
import { asSet, type Steps } from '../../sdk/config/shape';
import type { SourceDefinition } from '../../sdk/source';
import type { ValidPart } from '../entries';
import type { Declaration } from '../modules/expand';
import { type Site, within } from '../report';
import type { Context } from './context';

type When = NonNullable<ValidPart<RouteEntry>['when']>;

type Until = NonNullable<WakeSpec['until']>;

/** What a source can emit. An absent list means that anything is possible. */
interface Range {
  types?: readonly string[];
  kinds?: readonly string[];
  /** What its `emits` says. */
  expected?: readonly string[];
}

/** The sources, types and kinds of a `when`, which many routes have in common. */
interface Selection {
  when: RouteSpec['when'];
  ranges: Range[];
}

const WHEN: Steps = ['when'];
const UNTIL: Steps = ['wake', 'until'];
const SYSTEM_RANGE: Range = { kinds: [...SYSTEM_KINDS, 'tool.*'] };
const EVENT_FIELDS = ['id', 'timestamp', 'source', 'type', 'provenance', 'payload', 'trace_id', 'metadata'];
const EVENT_FIELD = new RegExp(`^(?:${EVENT_FIELDS.join('|')})(?:[.[]|$)`);
const KIND_PATH = 'provenance.platform_event';
const LOOKS_TYPED = /^(?:-?(?:0|[1-9]\d{0,14})(?:\.\d+)?|true|false|yes|no|on|off|\/\^.*\/\w*)$/i;

export class Conditions {
  readonly #context: Context;
  readonly #ranges = new Map<string, Range>([[SYSTEM_SOURCE, SYSTEM_RANGE]]);
  readonly #selections = new Map<string, Selection>();

  constructor(context: Context) {
    this.#context = context;
  }

  compile(written: When, declaration: Declaration): RouteSpec['when'] {
    const { site, scope } = declaration;
    const key = JSON.stringify([scope.prefix, written.source, written.events, written.kinds]);
    const selection = this.#selections.get(key) ?? this.#select(written, declaration);
    // The result is not kept if the file has findings, since each route with the same mistake must report it.
    if (!this.#context.report.hasFindingsIn(site.file)) this.#selections.set(key, selection);
    const when = { ...selection.when };
    this.#addFilter(when, written, selection.ranges, site, WHEN);
    if (written.include_own) when.include_own = written.include_own;
    return when;
  }

  /** A `wake.until` is about the same `sources` as its route's `when`. */
  compileUntil(written: Omit<When, 'source'>, sources: readonly string[], site: Site): Until {
    const ranges = sources.length > 0 ? sources.map((name) => this.#rangeOf(name)) : [{}];
    const until: Until = {};
    this.#addKinds(until, written, ranges, site, UNTIL);
    this.#addFilter(until, written, ranges, site, UNTIL);
    return until;
  }

  #addFilter(compiled: Until, written: When, ranges: Range[], site: Site, under: Steps): void {
    const keys = written.filter ? Object.keys(written.filter) : [];
    if (keys.length === 0) return;
    const filter = written.filter as Record<string, Scalar | Scalar[]>;
    const conditions = keys.map((key) => {
      const field = key.includes('[') ? canonicalPath(key) : key;
      return [field, this.#condition(ranges, [...under, 'filter', key], field, filter[key] ?? null, site)] as const;
    });
    compiled.filter = Object.fromEntries(conditions.sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  #select(written: When, { site, scope }: Declaration): Selection {
    const source: string[] = [];
    const listed = members(written.source, ['when', 'source']);
    for (const [name, path] of listed) {
      const found = name === SYSTEM_SOURCE ? name : this.#context.names.resolve('source', scope, name, site, path);
      if (found !== undefined) source.push(found);
    }
    const when: RouteSpec['when'] = { source: asSet(source) };
    const ranges =
      source.length > 0 && source.length === listed.length ? source.map((name) => this.#rangeOf(name)) : [{}];
    this.#addKinds(when, written, ranges, site, WHEN);
    return { when, ranges };
  }

  #addKinds(compiled: Until, written: When, ranges: Range[], site: Site, under: Steps): void {
    for (const [type, path] of members(written.events, [...under, 'events'])) this.#checkType(ranges, type, site, path);
    const events = written.events && (setOf(written.events) as EventType[]);
    if (events && !EVENT_TYPES.every((type) => events.includes(type))) compiled.events = events;
    if (written.kinds) {
      for (const [kind, path] of members(written.kinds, [...under, 'kinds']))
        this.#checkKind(ranges, kind, true, site, path);
      compiled.kinds = setOf(written.kinds);
    }
  }

  /** `at` is where it is written, and `field` is the one spelling of its path. */
  #condition(ranges: Range[], at: Steps, field: string, wanted: Scalar | Scalar[], site: Site): Scalar | Scalar[] {
    const { report } = this.#context;
    if (!EVENT_FIELD.test(field)) {
      const [first = ''] = splitPath(field);
      const help =
        didYouMean(first, EVENT_FIELDS) ??
        `Paths start at the event. Did you mean "${joinPath(['payload', ...splitPath(field)])}"?`;
      const message = `Events have no field "${first}"`;
      report.warn(site, { path: at, onKey: true, code: 'never-matches', message, help });
    }
    if (typeof wanted === 'string' && field !== KIND_PATH && !LOOKS_TYPED.test(wanted)) return wanted;
    const all = members(wanted, at);
    for (const [value, path] of all) {
      if (typeof value !== 'string') continue;
      if (field === KIND_PATH) this.#checkKind(ranges, value, false, site, path);
      if (!LOOKS_TYPED.test(value) || all.some(([other]) => typeof other !== 'string' && String(other) === value))
        continue;
      const doubt = doubtAbout(value, () => report.isPlain(within(site, ...path)));
      if (doubt) report.warn(site, { path, code: 'filter-type', ...doubt });
    }
    if (!Array.isArray(wanted)) return wanted;
    const set = setOf(wanted);
    return set.length === 1 ? (set[0] as Scalar) : set;
  }

  #checkType(ranges: Range[], type: string, site: Site, path: Steps): void {
    const lacking = (list: 'types' | 'expected'): boolean =>
      ranges.every(({ [list]: known }) => known && !known.some((each) => each === type || hasReference(each)));
    if (type.includes('${') || ranges.some(({ types, expected }) => !types && !expected)) return;
    if (lacking('types')) {
      const help = `Use ${alternatives(asSet(ranges.flatMap(({ types = [] }) => types)))}.`;
      this.#context.report.add(site, { path, code: 'impossible-event', message: neverEmits(ranges, type), help });
    } else if (lacking('expected')) {
      const message = `"${type}" is not among the source's "emits"`;
      this.#context.report.warn(site, { path, code: 'event-type-mismatch', message });
    }
  }

  #checkKind(ranges: Range[], kind: string, isGlob: boolean, site: Site, path: Steps): void {
    if (kind.includes('${') || ranges.some(({ kinds }) => !kinds || kinds.some((each) => canMeet(each, kind, isGlob))))
      return;
    const known = asSet(ranges.flatMap(({ kinds = [] }) => kinds));
    const pattern =
      !isGlob && kind.includes('*') ? 'A filter compares exactly. Patterns go in "when.kinds".' : undefined;
    const help = pattern ?? didYouMean(kind, known) ?? `As configured, it emits ${known.join(', ') || 'nothing'}.`;
    this.#context.report.add(site, { path, code: 'impossible-event', message: neverEmits(ranges, kind), help });
  }

  #rangeOf(name: string): Range {
    let range = this.#ranges.get(name);
    if (!range) {
      const plugged = this.#context.plugged.get(`source.${name}`);
      const definition = plugged?.plugin.definition as SourceDefinition | undefined;
      const spec = plugged?.spec as SourceSpec | undefined;
      range = { types: definition?.types, kinds: spec && definition?.kinds?.(spec.config), expected: spec?.emits };
      this.#ranges.set(name, range);
    }
    return range;
  }
}

/** One value or a list of them, each with its path. */
function members<T>(value: T | (T | undefined)[] | undefined, path: Steps): [T, Steps][] {
  if (!Array.isArray(value)) return value === undefined ? [] : [[value, path]];
  const found: [T, Steps][] = [];
  for (let index = 0; index < value.length; index++) {
    const member = value[index];
    if (member !== undefined) found.push([member, [...path, index]]);
  }
  return found;
}

function setOf<T>(list: (T | undefined)[]): T[] {
  return asSet(list.filter((member) => member !== undefined));
}

function neverEmits(ranges: Range[], what: string): string {
  return `${ranges.length > 1 ? 'None of these sources emits' : 'This source never emits'} "${what}"`;
}

function doubtAbout(value: string, isPlain: () => boolean): { message: string; help: string } | undefined {
  if (value.startsWith('/')) {
    return {
      message: "A route's filter compares exactly, and this is no pattern to it",
      help: 'Use a filter transform.',
    };
  }
  if (/^(?:yes|no|on|off)$/i.test(value)) {
    const help = 'Write true or false, or put it in quotes if you mean the word.';
    return isPlain() ? { message: `${value} is text here, and matches neither true nor false`, help } : undefined;
  }
  const help = `Take the quotes away. If the field may be text, list both: [${value}, "${value}"].`;
  return isPlain() ? undefined : { message: `"${value}" is text, and does not match ${value}`, help };
}

/** Whether a kind that a source declares, where `*` is any text, can be one that a route wants. */
function canMeet(declared: string, wanted: string, isGlob: boolean): boolean {
  if (declared === wanted) return true;
  const wild = isGlob && /[*?[{]|^!/.test(wanted);
  const matches = (pattern: string, text: string): boolean => {
    const picomatch: typeof import('picomatch') = require('picomatch');
    return picomatch(pattern, { bash: true, dot: true, windows: false })(text);
  };
  if (!declared.includes('*')) return wild && matches(wanted, declared);
  // Between two patterns, only their fixed beginnings and ends are compared.
  const ours = declared.split('*');
  const theirs = wild ? wanted.split(/^!.*|[*?[\]{}]/) : [wanted];
  const [head = '', tail = '', otherHead = '', otherTail = ''] = [ours[0], ours.at(-1), theirs[0], theirs.at(-1)];
  return (
    (otherHead.startsWith(head) || (wild && head.startsWith(otherHead))) &&
    (otherTail.endsWith(tail) || (wild && tail.endsWith(otherTail)))
  );
}
