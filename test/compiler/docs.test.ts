import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/project';
import { compile } from './support';

/** A page's YAML blocks as a project. A block goes into the file that its first line names, else into the manifest. */
function projectOf(page) {
  const files = { 'sops/review.md': 'Review it.', 'modules/team/sops/review.md': 'Review it.' };
  for (const [, block] of readFileSync(join(ROOT, 'docs', page), 'utf8').matchAll(/```yaml\n(.*?)```/gs)) {
    const name = /^# (\S+\.yaml)\n/.exec(block)?.[1] ?? 'orgloop.yaml';
    files[name] = `${files[name] ?? ''}---\n${block}`;
  }
  return files;
}

test.each([
  ['configuration.md', ['route.pr-review', 'route.merged', 'transform.dedup']],
  ['webhooks.md', ['route.check-deploy', 'actor.tickets']],
  ['hooks.md', ['route.triage']],
  ['slack.md', ['route.announce']],
  ['docker.md', ['route.switch-preview']],
  ['modules.md', ['source.team.payments.github', 'route.team.search.reviews']],
])('the examples of %s compile without a remark', async (page, addresses) => {
  const { diagnostics, graph } = await compile(projectOf(page));
  expect(diagnostics).toEqual([]);
  expect(Object.keys(graph.nodes)).toEqual(expect.arrayContaining(addresses));
});
