// A route's `when`, apart from its source, as a list of tests on an event.
import picomatch from 'picomatch';
import { obtain } from '../base/collections';
import { type Path, readPath, splitPath } from '../base/dot-path';
import { ExactNumber } from '../base/json';
import type { OrgEvent } from '../graph/event';
import type { RouteSpec, Scalar } from '../graph/specs';
import { hasReference } from '../graph/variables';

export interface Condition {
  /** Where it stands in the route. */
  rule: string[];
  path: Path;
  /** As the YAML has it, so that showing it shows no variable's value. */
  wanted: Scalar[];
  /** It holds when the value is one of these, or matches one of the globs. */
  values: ReadonlySet<unknown>;
  globs: Glob[];
}

/** A `when`, or a `wake.until`. */
export type Selection = Pick<RouteSpec['when'], 'events' | 'kinds' | 'filter'>;

export interface Glob {
  pattern: string;
  /** The plain text that every match starts with, and the text that it ends with. */
  prefix: string;
  suffix: string;
  /** The empty text matches no glob, whatever this says. */
  regex(): RegExp;
  test(text: string): boolean;
}

/** A kind is no file path: `*` also spans slashes and leading dots, which picomatch's fast paths would not let it. */
const GLOB_OPTIONS = { bash: true, dot: true, windows: false, fastpaths: false };

const TYPE: Path = ['type'];
export const KIND: Path = ['provenance', 'platform_event'];
/** Matching a glob may take more than linear time, and the kind may come from outside. */
export const LONGEST_KIND = 512;

/** `when` has its variables resolved; `written` still has the references. */
export function conditionsOf(when: Selection, written: Selection = when): Condition[] {
  const conditions: Condition[] = [];
  if (when.events) conditions.push(typeCondition(when.events, written.events ?? []));
  if (when.kinds) {
    const values = new Set(when.kinds.filter((kind) => !isGlob(kind)));
    const globs = when.kinds.filter(isGlob).map(globOf);
    conditions.push({ rule: ['when', 'kinds'], path: KIND, wanted: written.kinds ?? [], values, globs });
  }
  for (const field in when.filter) {
    const wanted = listOf(written.filter?.[field]);
    const values = new Set<unknown>();
    for (const [index, value] of listOf(when.filter[field]).entries()) {
      values.add(value);
      // A variable is always text, so it has to stand for the number or boolean that it spells as well.
      if (hasReference(wanted[index]) && /^(true|false|-?(0|[1-9]\d{0,14})(\.\d+)?)$/.test(String(value))) {
        values.add(JSON.parse(String(value)));
      }
    }
    conditions.push({ rule: ['when', 'filter', field], path: splitPath(field), wanted, values, globs: [] });
  }
  return conditions;
}

/** Thousands of routes ask for the same few types. Sharing the test keeps it in the processor's cache. */
const TYPE_CONDITIONS = new Map<string, Condition>();

function typeCondition(types: string[], wanted: string[]): Condition {
  const make = (): Condition => ({ rule: ['when', 'events'], path: TYPE, wanted, values: new Set(types), globs: [] });
  return obtain(TYPE_CONDITIONS, `${types} ${wanted}`, make);
}

export function holds({ path, values, globs }: Condition, event: OrgEvent): boolean {
  const value = comparable(readPath(event, path));
  if (values.has(value)) return true;
  return typeof value === 'string' && value.length <= LONGEST_KIND && globs.some((glob) => glob.test(value));
}

/** The graph keeps an integer that is too large for a double as its digits. */
export function comparable(value: unknown): unknown {
  if (!(value instanceof ExactNumber)) return value;
  return /^-?\d+$/.test(String(value)) ? String(value) : Number(value);
}

/** Whether the condition looks only at what sort of event it is. */
export function isAboutKind({ path }: Condition): boolean {
  return [TYPE, KIND].some((own) => own.length === path.length && own.every((step, index) => step === path[index]));
}

/**
 * The kind alone does not decide, since a sender may choose it: an event posted as `tool.created` is an ordinary one.
 */
export function isToolEvent({ provenance }: Pick<OrgEvent, 'provenance'>): boolean {
  return typeof provenance.tool === 'string' && provenance.platform_event === `tool.${provenance.tool}`;
}

/** An agent's turn brings many tool events, so only a route that names them gets them. */
export function namesTools(conditions: readonly Condition[]): boolean {
  const named = (text: unknown): boolean => typeof text === 'string' && text.startsWith('tool');
  return conditions.some(
    (each) => ([...each.values].some(named) || each.globs.some(({ prefix }) => named(prefix))) && isAboutKind(each),
  );
}

function listOf(value: Scalar | Scalar[] | undefined): Scalar[] {
  return Array.isArray(value) ? value : [value ?? null];
}

export function isGlob(kind: string): boolean {
  return /[*?[{]|^!/.test(kind);
}

/** The runs of plain text in a glob. */
export function plainPartsOf(pattern: string): string[] {
  return pattern.startsWith('!') ? [''] : pattern.split(/[^\w.:-]/);
}

function globOf(pattern: string): Glob {
  const plain = plainPartsOf(pattern);
  let compiled: RegExp | undefined;
  const regex = (): RegExp => {
    compiled ??= picomatch.makeRe(pattern, GLOB_OPTIONS);
    return compiled;
  };
  return {
    pattern,
    prefix: plain[0] ?? '',
    suffix: plain.at(-1) ?? '',
    regex,
    test: (text) => text !== '' && regex().test(text),
  };
}
