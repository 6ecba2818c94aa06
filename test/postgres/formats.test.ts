import { test } from 'vitest';
import { runSql } from '../../scripts/lib/postgres.mjs';
import { createFormatProject, expectWholeHistory, expectWorkToGoOn, FORMATS, fixtureFile } from '../store/formats';
import { createDatabase } from '../support/cluster';

test.each(FORMATS)('the PostgreSQL database, state.json and saved plan of format %i still work', async (format) => {
  const url = await createDatabase();
  await runSql(url, String(fixtureFile(format, 'postgres/dump.sql')));
  const project = await createFormatProject(format, 'postgres', { ORGLOOP_STORE: url });
  await expectWholeHistory(project);
  await expectWorkToGoOn(project);
});

test.each([
  ['migrate', '.orgloop/orgloop.db', []],
  ['restore', 'backup.db', ['backup.db', '--auto-approve']],
])('"state %s" takes a SQLite file of format 1 to PostgreSQL', async (command, file, args) => {
  const project = await createFormatProject(1, 'sqlite', { ORGLOOP_STORE: await createDatabase() });
  project.write({ [file]: fixtureFile(1, 'sqlite/orgloop.db') });
  await project.ok('state', command, ...args);
  await expectWholeHistory(project);
});
