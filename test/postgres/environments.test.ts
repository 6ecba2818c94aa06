import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createDatabase } from '../support/cluster';
import { createProject } from '../support/project';

test("an environment's daemon does not join the cluster of another", async () => {
  const project = await createProject({
    'orgloop.yaml': 'environments: { staging: , prod: }\nsources: [{ id: web, connector: webhook }]\n',
    '.env': `ORGLOOP_STORE=${await createDatabase()}\n`,
  });
  const prod = project.spawn(['start', '-e', 'prod']);
  await expect.poll(() => prod.output.stdout).toContain('Revision 1');

  for (const command of [
    ['start', '--resume'],
    ['apply', '--auto-approve'],
  ]) {
    const { stderr } = await project.run(...command, '-e', 'staging');
    expect(stderr).toContain('its store belongs to prod');
  }
  expect(existsSync(join(project.dir, '.orgloop/environments/staging/state.json'))).toBe(false);
  prod.child.kill('SIGTERM');
  await prod.done;
});
