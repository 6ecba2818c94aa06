// How near an event came to a route that did not take it.
import { distance } from 'fastest-levenshtein';
import { joinPath, type Path, readPath, splitPath } from '../../base/dot-path';
import { isObject } from '../../base/json';
import { closestName } from '../../base/suggest';
import { oneLine } from '../../base/text';
import type { Compilation } from '../../compiler/compile';
import { describeMismatch, type Mismatch, mismatchesOf } from '../../engine/explain';
import type { OrgEvent } from '../../graph/event';
import type { RouteSpec } from '../../graph/specs';
import type { Lookup } from '../../graph/variables';
import { resolveSpec } from '../../sdk/config/resolve';

export interface Miss extends Mismatch {
  description: string;
  /** What the author of the rule probably meant. */
  hint?: string;
  /** `file:line` of the rule, if the project still has it as it was. */
  place?: string;
}

/** Resolves the route's variables once, so that it can be tried on many events. */
export function missFinder(written: RouteSpec, lookup: Lookup): (event: OrgEvent) => Miss[] {
  const { spec, problems } = resolveSpec(written, lookup);
  const resolved = problems.some(({ path }) => path[0] === 'when') ? undefined : spec;
  return (event) =>
    mismatchesOf(written, event, resolved).map((each) => ({
      ...each,
      description: describeMismatch(each),
      hint: hintFor(each, event),
    }));
}

/** Lower is nearer. A miss that looks like a typing mistake counts for less than one that looks intended. */
export function distanceOf(misses: readonly Miss[]): number {
  return misses.reduce((sum, { hint }) => sum + (hint ? 1 : 10), 0);
}

export function placeIn(compilation: Compilation | undefined, route: string, rule: string[] = []): string | undefined {
  const range = compilation?.locate(`route.${route}`, rule);
  return range && `${range.file}:${range.line}`;
}

function hintFor({ field, wanted, actual }: Mismatch, event: OrgEvent): string | undefined {
  if (actual === undefined) return misspeltStep(field, event);
  if (field === 'type' && event.provenance.platform === 'webhook')
    return `Every event from a webhook source has the type ${event.type}; tell them apart with when.kinds.`;
  if (field === 'provenance.platform_event' && actual === 'unknown')
    return "The sender named no kind: set the source's event_type_field to the field that holds it.";
  if (Array.isArray(actual)) return "A route's filter cannot look inside a list; a filter transform with jq can.";
  if (isObject(actual)) return undefined;
  const texts = wanted.map(String);
  if (texts.includes(String(actual))) {
    return typeof actual === 'string'
      ? 'The event has it as text: put the value in quotes.'
      : 'The event does not have it as text: remove the quotes.';
  }
  if (texts.some((text) => text.toLowerCase() === String(actual).toLowerCase())) return 'Only the letter case differs.';
  if (texts.some((text) => /^\/.+\/\w*$|,/.test(text)))
    return "A route's filter takes no regex or comma list; write a YAML list, or use a filter transform.";
  const typo = typeof actual === 'string' && texts.find((text) => isTypoOf(text, actual));
  return typo ? `One letter differs: "${oneLine(typo)}" may be misspelt.` : undefined;
}

/** One letter is off in one word of a value or a dotted kind. Short words and numbers differ that little on purpose. */
function isTypoOf(wanted: string, actual: string): boolean {
  const actualWords = actual.slice(0, 200).split('.');
  const words = wanted.split('.');
  if (words.at(-1) === '*' ? actualWords.length < words.length : actualWords.length !== words.length) return false;
  const [only, ...others] = words
    .map((word, index) => [word, actualWords[index] ?? ''] as const)
    .filter(([word, other]) => word !== '*' && word !== other);
  return (
    only !== undefined && others.length === 0 && only.every((word) => /^\D{5,}$/.test(word)) && distance(...only) === 1
  );
}

function misspeltStep(field: string, event: OrgEvent): string | undefined {
  const path = splitPath(field);
  const elsewhere = ['payload', 'provenance'].flatMap((root) => [
    [root, ...path],
    [root, ...path.slice(1)],
  ]);
  const found = elsewhere.find((each) => each.length > 1 && readPath(event, each) !== undefined);
  if (found) return `The event has it at ${joinPath(found)}.`;
  const depth = path.findIndex((_, index) => readPath(event, path.slice(0, index + 1)) === undefined);
  const parent = readPath(event, path.slice(0, depth));
  const dotted = dottedKeyIn(parent, path.slice(depth));
  if (dotted) return `The event has it at ${oneLine(joinPath([...path.slice(0, depth), ...dotted]))}.`;
  const guess = isObject(parent)
    ? closestName(
        path[depth] ?? '',
        Object.keys(parent).filter(({ length }) => length < 100),
      )
    : undefined;
  return guess && `The event has ${oneLine(joinPath([...path.slice(0, depth), guess]))}.`;
}

/** The steps to a value whose key holds dots, which the path took for several keys. */
function dottedKeyIn(parent: unknown, rest: Path): Path | undefined {
  return rest
    .map((_, index) => [rest.slice(0, index + 1).join('.'), ...rest.slice(index + 1)])
    .find((steps) => readPath(parent, steps) !== undefined);
}
