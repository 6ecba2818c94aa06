// The pipelines' install script, with a package that takes no time to build. scripts/check-install.sh builds the real one.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { commitAll, git } from '../plan/support';
import { startServer } from '../support/http';
import { createProject, ROOT, scratchDir } from '../support/project';
import { PROGRAMS } from './programs';

test.each([10, 11, 12])('npm %i installs from a private repository and from a URL, once each', async (version) => {
  const source = await createProject({
    'package.json': '{"name": "orgloop", "version": "1.0.0", "bin": "run.js"}',
    'run.js': '#!/usr/bin/env node\nconsole.log("installed");\n',
  });
  commitAll(source);
  git(source, 'tag', 'v1');
  git(source, 'update-server-info');
  git(source, 'archive', '--prefix=package/', '--output=.git/orgloop.tgz', 'HEAD');
  const server = await startServer(({ url, headers }) => {
    const password = atob(headers.authorization?.slice('Basic '.length) ?? '').split(':')[1];
    if (url.startsWith('/private.git') && password !== 's3cret')
      return { status: 401, headers: { 'www-authenticate': 'Basic' } };
    const file = join(source.dir, '.git', url.replace(/^\/[^/]+|\?.*/g, ''));
    return existsSync(file) ? { body: readFileSync(file) } : 404;
  });
  const prefix = join(scratchDir(), 'cli');
  const install = (variables) => {
    const PATH = `${PROGRAMS}/npm-${version}:${source.env.PATH}`;
    const env = {
      PATH,
      HOME: source.home,
      npm_config_registry: server.url,
      npm_config_update_notifier: 'false',
      GIT_TERMINAL_PROMPT: '0',
      ...variables,
    };
    return execa('bash', [join(ROOT, 'templates/ci/install.sh'), prefix], { env, extendEnv: false });
  };

  const ORGLOOP_PACKAGE = `git+${server.url}/private.git#v1`;
  await expect(install({ ORGLOOP_PACKAGE, ORGLOOP_INSTALL_TOKEN: 'wrong' })).rejects.toThrow('Authentication failed');
  await install({ ORGLOOP_PACKAGE, ORGLOOP_INSTALL_TOKEN: 's3cret' });
  expect((await execa(join(prefix, 'bin/orgloop'))).stdout).toBe('installed');
  expect((await execa('grep', ['-r', 's3cret', prefix], { reject: false })).exitCode).toBe(1);

  server.requests.length = 0;
  await install({ ORGLOOP_PACKAGE });
  expect(server.requests).toEqual([]);
  await install({ ORGLOOP_PACKAGE: `${server.url}/public/orgloop.tgz` });
  expect(server.requests.map(({ url }) => url)).toContain('/public/orgloop.tgz');
  expect((await execa(join(prefix, 'bin/orgloop'))).stdout).toBe('installed');
});
