import { test } from 'vitest';
import { createDatabase } from '../support/cluster';
import { expectApproval, expectSpend, expectUntil } from '../wake/agents';

test.each([
  ['approval', expectApproval],
  ['wake.until', expectUntil],
  ['spend', expectSpend],
])('%s works as it does on SQLite', async (_name, story) => story({ ORGLOOP_STORE: await createDatabase() }));
