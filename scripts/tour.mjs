// `npm start`: takes a copy of examples/quickstart through plan, apply, an event, an edit and a hot apply.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const stateDir = process.env.ORGLOOP_STATE_DIR ?? join(root, '.orgloop', 'tour');
const project = join(stateDir, 'quickstart');

const listen = async (server) => (await once(server.listen(0, '127.0.0.1'), 'listening')) && server.address().port;
const agent = createServer(async (request, response) => {
  const wake = await json(request);
  response.end(() => agent.emit('wake', wake));
});
const spare = createServer();
const agentPort = await listen(agent);
const hookPort = await listen(spare);
await once(spare.close(), 'close');

// None of the user's own ORGLOOP_ variables: they could point the tour at a real daemon.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('ORGLOOP_'))),
  ORGLOOP_STATE_DIR: stateDir,
  ORGLOOP_PORT: String(hookPort),
  AGENT_URL: `http://127.0.0.1:${agentPort}/wake`,
};

async function orgloop(args, { silent = false } = {}) {
  if (!silent) console.log(`$ orgloop ${args}`);
  const stdio = silent ? 'ignore' : ['ignore', 'inherit', 'inherit'];
  const child = spawn(process.execPath, [join(root, 'bin/run.js'), ...args.split(' ')], { cwd: project, env, stdio });
  const [code] = await once(child, 'exit');
  if (code !== 0 && !silent) throw new Error(`orgloop ${args} exited with ${code}`);
}

async function alert(payload) {
  const url = `http://127.0.0.1:${hookPort}/webhook/alerts`;
  const body = JSON.stringify(payload);
  console.log(`$ curl -d '${body}' ${url}`);
  const [[{ event, launch_prompt }]] = await Promise.all([
    once(agent, 'wake', { signal: AbortSignal.timeout(60_000) }),
    fetch(url, { method: 'POST', body }).then(async (response) => console.log(await response.text())),
  ]);
  console.log(`\nThe agent was woken.\n  Event:  ${JSON.stringify(event.payload)}`);
  console.log(`  Prompt: ${launch_prompt.trim().replaceAll('\n', '\n          ')}`);
}

function edit(file, change) {
  writeFileSync(join(project, file), change(readFileSync(join(project, file), 'utf8')));
}

let steps = 0;
const step = (title) => console.log(`\n━━ ${++steps}. ${title}\n`);
const copyExample = () => cpSync(join(root, 'examples/quickstart'), project, { recursive: true });

// A tour that was killed may have left its daemon running.
copyExample();
await orgloop('stop', { silent: true });
rmSync(stateDir, { recursive: true });
copyExample();
process.once('SIGINT', () => orgloop('stop', { silent: true }).then(() => process.exit(130)));

try {
  step('See what the project would run');
  await orgloop('plan');
  step('Apply it, which starts the daemon');
  await orgloop('apply --auto-approve --quiet');
  await orgloop('status');
  step('Send an alert. This script stands in for the agent');
  await alert({ severity: 'critical', title: 'Checkout is down' });
  step('Let warnings through as well, add a line to the prompt, and plan again');
  edit('orgloop.yaml', (text) => text.replace('severity: critical', 'severity: [critical, warning]'));
  edit('sops/triage.md', (text) => `${text}Page a person only if customers are affected.\n`);
  await orgloop('plan --out change.plan');
  step('Apply that very plan to the running daemon');
  await orgloop('apply change.plan --quiet');
  await orgloop('history');
  step('Send a warning, which would have woken nobody before');
  await alert({ severity: 'warning', title: 'Disk is 85% full' });
  step('Stop');
  await orgloop('stop');
  console.log('\nTo start a project of your own, see docs/getting-started.md.');
} catch (error) {
  await orgloop('stop', { silent: true });
  throw error;
} finally {
  agent.close();
  agent.closeAllConnections();
}
