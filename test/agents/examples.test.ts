import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, ROOT } from '../support/project';

async function start(example) {
  const project = await createProject();
  cpSync(join(ROOT, 'examples', example), project.dir, { recursive: true });
  expect(await project.json('validate')).toMatchObject({ errors: 0 });
  await project.apply();
  const whenWritten = async (name) => {
    await expect.poll(() => existsSync(join(project.dir, name)) && project.read(name)).toBeTruthy();
    return project.read(name);
  };
  return { project, whenWritten };
}

test('the supervisor sends the work back until it is complete', async () => {
  const { project, whenWritten } = await start('supervisor');
  await project.post('tasks', { title: 'Release 2.0' });
  expect((await whenWritten('work/accepted.md')).match(/^#.*/gm)).toEqual([
    '# Release 2.0',
    '## Changes',
    '## Upgrading',
  ]);
});

test('the digest is one wake for all that waited, even through a crash', async () => {
  const { project, whenWritten } = await start('digest');
  await project.post('/hooks/feedback/bug', { text: 'Export is slow' });
  await project.post('/hooks/feedback/idea', { text: 'Add a dark theme' });
  await project.crash();
  await project.apply();
  await project.ok('run', 'morning');
  expect(await whenWritten('digest.txt')).toBe(
    'Feedback received: 2\nfeedback.bug\n  "Export is slow"\nfeedback.idea\n  "Add a dark theme"\n\n',
  );
});
