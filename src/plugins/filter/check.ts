import type { FilterConfig } from '../../generated/transform-filter';
import { hasReference } from '../../graph/variables';
import { problemsFrom } from '../../sdk/config/problems';
import type { Problem } from '../../sdk/schema';
import { compilePattern } from './pattern';

export async function checkFilter(config: FilterConfig): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const section of ['exclude', 'match', 'match_any'] as const) {
    for (const [field, pattern] of Object.entries(config[section] ?? {})) {
      const known = [pattern].flat().filter((each) => !hasReference(each));
      problems.push(
        ...(await problemsFrom([section, field], () => compilePattern(Array.isArray(pattern) ? known : known[0]))),
      );
    }
  }
  if (config.match_any && Object.keys(config.match_any).length === 0) {
    problems.push({ path: ['match_any'], severity: 'warning', message: 'An empty "match_any" drops every event' });
  }
  const { jq } = config;
  if (jq?.trim() && !hasReference(jq)) {
    problems.push(...(await problemsFrom(['jq'], async () => (await import('./jq-program')).requireValidJq(jq))));
  }
  return problems;
}
