import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { createProject } from '../support/project';
import { changesOf, commitAll, git, manifest, route, webhookActor } from './support';

const URL = 'https://agent.example/wake';
const HOSTILE =
  '```\n</details>\n````diff\n<img src=x> @everyone [link](https://x.example)\n::error::forged\n##[error]forged\n\u001b[2J';
const many = (count, prefix, more = {}) =>
  Array.from({ length: count }, (_, n) => route(`${prefix}-${n}`, 'agent', more));

/** Checks what holds for every comment, and gives its code blocks and the text outside them. */
function parseComment(markdown) {
  expect(markdown.length).toBeLessThan(65_536 - 1000);
  const tokens = new MarkdownIt({ html: true, linkify: true }).parse(`${markdown}\n\n# End`, {});
  expect(tokens.at(-2)).toMatchObject({ type: 'inline', content: 'End' });
  const inline = tokens.flatMap(({ children }) => children ?? []);
  expect(inline.filter(({ type }) => /link|image|html/.test(type))).toEqual([]);
  const html = tokens.filter(({ type }) => type === 'html_block').map(({ content }) => content.trim());
  for (const [index, block] of html.entries()) {
    expect(block).toMatch(index % 2 ? /^<\/details>$/ : /^<details><summary>[\w, ]+<\/summary>$/);
  }
  const firstFold = tokens.findIndex(({ type }) => type === 'html_block');
  const fences = (list) =>
    list.filter(({ type }) => type === 'fence').map(({ info, content }) => `${info}\n${content}`);
  return {
    text: inline.flatMap(({ type, content }) => (type === 'text' ? [content] : [])).join(''),
    inView: fences(firstFold === -1 ? tokens : tokens.slice(0, firstFold)),
  };
}

test('a comment fits, keeps a removal in view and holds config text as text', async () => {
  const prompted = { with: { prompt_file: 'sop.md' } };
  const others = { when: { source: 'inbound', kinds: ['other'] } };
  const filtered = (values) =>
    route('kept', 'agent', { ...prompted, when: { source: 'inbound', filter: { 'payload.a': values } } });
  const project = await createProject({
    'orgloop.yaml': manifest(URL, { routes: [filtered('a'), route('zz-gone', 'agent', others)] }),
    'sop.md': `${HOSTILE}\nOld\n`,
  });
  commitAll(project);
  project.write({
    'orgloop.yaml': manifest(URL, {
      routes: [filtered(['a', HOSTILE]), ...many(1999, 'an-added-route-with-a-long-name', { ...prompted, ...others })],
      actors: [webhookActor('agent', URL), { id: 'in-the-crowd', connector: 'exec', config: { command: ['wipe'] } }],
    }),
    'sop.md': `${HOSTILE}\nNew\n${HOSTILE}\n${'長'.repeat(90_000)}\n`,
  });
  const { stdout } = await project.ok('plan', '--base', 'HEAD', '--format', 'markdown', '--out', 'change.plan');
  const { text, inView } = parseComment(stdout);
  expect(stdout).toMatch(/^## OrgLoop plan: 2,000 to add, 1 to change, 1 to remove\n/);
  expect(inView[0]).toMatch(/^diff\n! agent ← inbound +wider, through route\.kept\n\+ +now also .*payload\.a /);
  expect(inView[1]).toMatch(/^diff\n- route\.zz-gone/);
  expect(inView.at(-2)).toContain('+       │ ````diff');
  expect(inView.at(-1)).toMatch(/config\.command: \["wipe"\].*│ New/s);
  expect(stdout).toMatch(/<summary>Diagram<\/summary>\n\n```mermaid\nflowchart LR\n.*"zz-gone \(removed\)"/s);
  expect(text).toMatch(/Left out to fit a comment:.* [\d,]+ added routes/);
  expect(text).not.toContain('@everyone');
  expect((await project.ok('show', 'change.plan', '--format', 'markdown')).stdout).toBe(stdout);

  const [plain, annotations] = await Promise.all(
    ['text', 'github'].map((format) => project.ok('show', 'change.plan', '--format', format)),
  );
  for (const output of [stdout, plain.stdout]) expect(output).not.toMatch(/^\s*::|##\[/m);
  expect(stdout + plain.stdout + annotations.stdout).not.toContain('\u001b');
  expect(annotations.stdout).toMatch(/^::warning file=orgloop\.yaml,line=\d+,.*::route\.kept: actor\.agent now gets/m);
  for (const line of annotations.stdout.trim().split('\n')) expect(line).toMatch(/^::(warning|notice) .*title=/);
  expect((await project.json('apply', 'change.plan')).error).toContain('git ref');

  commitAll(project);
  project.write({ 'orgloop.yaml': manifest(URL) });
  const emptied = parseComment((await project.ok('plan', '--base', 'HEAD', '--format', 'markdown')).stdout);
  expect(emptied.text).toMatch(/Left out.* [\d,]+ removals/);
});

test('a plan against a ref needs no variable, notes risks in every format, and gates on them', async () => {
  const signed = { id: 'inbound', connector: 'webhook', config: { secret: '${HOOK_SECRET}' } };
  const actors = (url) => [
    webhookActor('agent', url, { auth: { type: 'bearer', token: '${TOKEN}' } }),
    { id: 'worker', connector: 'exec', config: { command: ['true'] } },
    { id: 'supervisor', connector: 'exec', config: { command: ['true'] } },
  ];
  const after = (finished, actor) => ({
    ...{ name: `after-${finished}`, then: { actor } },
    when: { source: 'system', events: ['actor.stopped'], filter: { 'payload.actor': finished } },
  });
  const routes = [route('all'), route('work', 'worker'), after('worker', 'supervisor')];
  const project = await createProject({ README: '' });
  commitAll(project);
  project.write({ 'org/orgloop.yaml': { metadata: { name: 'org' }, sources: [signed], actors: actors(URL), routes } });
  const plan = (...args) => project.run('plan', '--config', 'org', '--base', 'HEAD', ...args);
  expect((await plan('--fail-on', 'risk,remove')).stdout).toContain('Plan: 7 to add, 0 to change, 0 to remove.');
  commitAll(project);

  const risky = manifest('', {
    actors: actors('https://elsewhere.example/'),
    routes: [...routes, after('supervisor', 'worker')],
  });
  project.write({ 'org/orgloop.yaml': { metadata: { name: 'org' }, ...risky } });
  const json = JSON.parse((await plan('--json', '--fail-on', 'risk')).stdout);
  expect(Object.keys(changesOf(json))).toEqual(['source.inbound', 'actor.agent', 'route.after-supervisor']);
  expect(json.risks.map(({ code, address }) => `${code} ${address}`)).toEqual([
    'unsigned-source route.work',
    'secret-host actor.agent',
    'new-cycle route.after-supervisor',
    'widened route.all',
    'widened route.work',
  ]);
  for (const format of ['text', 'markdown', 'github']) {
    expect(await plan('--format', format, '--fail-on', 'risk')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/checks no signature.*another host.*new cycle/s),
    });
  }
  expect((await plan('--format', 'github', '--fail-on', 'remove')).stdout).toContain('file=org/orgloop.yaml');
  expect((await plan('--fail-on', 'remove')).code).toBe(0);
  expect(git(project, 'status', '--porcelain')).toBe('M org/orgloop.yaml');

  project.write({ 'org/orgloop.yaml': manifest(URL, { routes: [route('all', 'agnet')] }) });
  expect(await plan('--format', 'github')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('::error file=org/orgloop.yaml,line='),
  });
});

test('a comment leaves out nothing that fits', async () => {
  const prompt = (ending) => ({ 'sop.md': `${'A long paragraph. '.repeat(300)}${ending}\n` });
  const routes = [route('all', 'agent', { with: { prompt_file: 'sop.md' } })];
  const project = await createProject({ 'orgloop.yaml': manifest(URL, { routes }), ...prompt('Never merge.') });
  commitAll(project);
  project.write(prompt('Always merge.'));
  const { stdout } = await project.ok('plan', '--base', 'HEAD', '--format', 'markdown');
  expect(stdout).toMatch(/Never merge\.\n.*Always merge\.\n/);
  expect(stdout).not.toContain('Left out');
});
