import { schema } from '../generated/acceptance';
import type { Acceptance } from '../graph/risk';
import { validPart } from './entries';
import type { Declaration } from './modules/expand';
import type { Report } from './report';

/** The entries under `accept`. They concern a review, so they are no part of the graph and never show as a change. */
export function compileAcceptances(report: Report, declarations: readonly Declaration[]): Acceptance[] {
  return declarations.flatMap(({ list, value, site }) => {
    if (list !== 'accept') return [];
    if (site.call) {
      const help = 'Move the entry to the project that calls the module.';
      report.add(site, { code: 'accept-in-module', message: 'A module cannot accept a risk', help });
      return [];
    }
    const { risk, reason } = validPart(report, site, schema, value);
    return risk === undefined || reason === undefined ? [] : [{ risk, reason }];
  });
}
