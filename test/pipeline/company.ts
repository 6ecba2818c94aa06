// examples/company in a git repository, and a daemon for each of its environments on what stands for another machine.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, startServer } from '../support/http';
import { createProject, ROOT } from '../support/project';

export const WEBHOOK_SECRET = 'signing-secret-of-the-test';

async function startDaemon(agentsUrl) {
  const url = `http://127.0.0.1:${await freePort()}`;
  const machine = await createProject({
    '.env': `ORGLOOP_CONTROL_ADDR=${new URL(url).host}\nAGENTS_URL=${agentsUrl}\nSECRETS_DIR=secrets\n`,
    'secrets/github-webhook-secret': `${WEBHOOK_SECRET}\n`,
    'secrets/alerts-token': 'alerts-token-of-the-test\n',
    'secrets/agents-token': 'agents-token-of-the-test\n',
  });
  await machine.ok('start', '--resume', '--daemon');
  const tokenFor = async (role) => (await machine.json('token', 'create', `ci-${role}`, '--role', role)).token;
  return { machine, url, readToken: await tokenFor('read'), applyToken: await tokenFor('apply') };
}

export async function createCompany() {
  const agents = await startServer();
  const staging = await startDaemon(agents.url);
  const prod = await startDaemon(agents.url);
  const repository = await createProject();
  cpSync(join(ROOT, 'examples/company'), repository.dir, { recursive: true });
  return {
    agents,
    repository,
    staging: staging.machine,
    prod: prod.machine,
    urls: { ORGLOOP_URL_STAGING: staging.url, ORGLOOP_URL_PROD: prod.url },
    readTokens: { ORGLOOP_READ_TOKEN_STAGING: staging.readToken, ORGLOOP_READ_TOKEN_PROD: prod.readToken },
    applyTokens: { ORGLOOP_TOKEN_STAGING: staging.applyToken, ORGLOOP_TOKEN_PROD: prod.applyToken },
    /** The revision that each daemon runs. */
    serials: async () => [(await staging.machine.json('status')).serial, (await prod.machine.json('status')).serial],
    /** Something for a pull request to do. */
    replacing: (file, from, to) => () => repository.write({ [file]: repository.read(file).replace(from, to) }),
  };
}
