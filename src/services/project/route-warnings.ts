// The words for what reach finds in routes that compile.
import type { Diagnostic } from '../../base/diagnostic';
import { stringifyJson } from '../../base/json';
import { didYouMean } from '../../base/suggest';
import { addressOf } from '../../graph/address';
import { masked } from '../../plan/fields';
import { type Lint, lintRoutes } from '../../reach/lints';
import type { Unemitted } from '../../reach/unemitted';
import type { Host } from '../host';
import type { Compilation } from './compile';
import { exampleText } from './example-text';

/** Finding a warning's line takes a second parse of its file. */
const MOST_WARNINGS = 100;
/** After one of these from the compiler, a route needs no second warning of the same mistake. */
const ALREADY_EXPLAINED = ['never-matches', 'filter-type'];

export async function routeWarnings({ plugins }: Host, project: Compilation): Promise<Diagnostic[]> {
  const explained = new Set(
    project.diagnostics.filter(({ code }) => ALREADY_EXPLAINED.includes(code)).map(({ address }) => address),
  );
  const lints = (await lintRoutes(project.graph, plugins)).filter(
    ({ code, route }) => code === 'wakes-twice' || !explained.has(addressOf(route)),
  );
  // The instances of a module share their lines.
  const byPlace = new Map<string, Diagnostic>();
  for (const lint of lints.slice(0, MOST_WARNINGS)) {
    const warning = warningOf(project, lint);
    const place = stringifyJson([warning.range, lint.code === 'never-emitted' ? lint.what : lint.code]);
    if (!byPlace.has(place)) byPlace.set(place, warning);
  }
  return [...byPlace.values()];
}

function warningOf({ locate }: Compilation, lint: Lint): Diagnostic {
  const { code, route } = lint;
  const address = addressOf(route);
  const common = { severity: 'warning', code, address } as const;
  switch (lint.code) {
    case 'never-matches':
      return {
        ...common,
        summary: 'No event can get through this route',
        help: 'Its conditions and transforms rule each other out, or ask for what its source does not emit.',
        range: locate(address),
      };
    case 'never-emitted': {
      const { transform, what } = lint;
      const words = unemittedWords(
        what,
        transform ? 'No event that this transform is given has' : 'No event of this route has',
      );
      if (!transform) return { ...common, ...words, range: locate(address, ['when', 'filter', what.field]) };
      return { ...common, ...words, address: `transform.${transform}`, range: locate(`transform.${transform}`) };
    }
    case 'wakes-twice': {
      const other = locate(addressOf(lint.other));
      return {
        ...common,
        summary: `This route and ${addressOf(lint.other)} wake actor.${route.then.actor} twice for one event, with the same prompt`,
        help: `Narrow one of them, or merge them. For example, both take ${exampleText(lint.example)}`,
        range: locate(address),
        related: other && [{ note: 'The other route', range: other }],
        example: masked(lint.example),
      };
    }
  }
}

function unemittedWords(what: Unemitted, start: string): Pick<Diagnostic, 'summary' | 'help'> {
  if (what.code === 'field') {
    const help = didYouMean(what.field, what.known) ?? '"orgloop test --generate" shows what a source emits.';
    return { summary: `${start} the field ${what.field}`, help };
  }
  const known = what.known.map(String).filter(Boolean);
  const choices = known.length > 0 ? `It can be ${known.join(', ')}.` : 'Its values are of another type.';
  const summary = `${start} ${stringifyJson(what.value)} in ${what.field}`;
  return { summary, help: didYouMean(String(what.value), known) ?? choices };
}
