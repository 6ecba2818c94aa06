import { execFileSync } from 'node:child_process';

export const webhookActor = (id, url, config = {}) => ({ id, connector: 'webhook', config: { url, ...config } });
export const route = (name, actor = 'agent', more = {}) => ({
  name,
  when: { source: 'inbound' },
  then: { actor },
  ...more,
});

/** One webhook source, one webhook actor, and a route between them. */
export const manifest = (url, more = {}) => ({
  sources: [{ id: 'inbound', connector: 'webhook' }],
  actors: [webhookActor('agent', url)],
  routes: [route('all')],
  ...more,
});

/** The items of `plan --json` that are not unchanged, by address. */
export const changesOf = (plan) =>
  Object.fromEntries(
    ['sources', 'actors', 'routes', 'transforms', 'loggers']
      .flatMap((kind) => plan[kind])
      .filter(({ action }) => action !== 'unchanged')
      .map((item) => [item.address, item]),
  );

export function git(project, ...args) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'init.defaultBranch=main'];
  return execFileSync('git', [...identity, ...args], { cwd: project.dir, env: project.env, encoding: 'utf8' }).trim();
}

export function commitAll(project) {
  git(project, 'init', '--quiet');
  git(project, 'add', '--all');
  git(project, 'commit', '--quiet', '--allow-empty', '--message', 'Change');
  return git(project, 'rev-parse', 'HEAD');
}
