// `orgloop mcp` and a run's token. test/real-agents shows that each agent attaches it.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { controlClient } from '../../src/control/client';
import { createNode } from '../support/cluster';
import { startServer } from '../support/http';
import { agentProject, finishRun, runsOf } from '../support/runs';

/** Starts the server as the agent was told to, and gives a function that calls one of its tools. */
async function connect({ args, env }) {
  const server = JSON.parse(args[args.indexOf('--mcp-config') + 1]).mcpServers.orgloop;
  const child = spawn(server.command, server.args, { env, cwd: '/' });
  onTestFinished(() => void child.kill());
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  async function ask(method, params) {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
    return JSON.parse((await replies.next()).value).result;
  }
  await ask('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  });
  const { tools } = await ask('tools/list', {});
  expect(tools.map(({ name }) => name)).toEqual(['emit', 'inbox_drain', 'status', 'why']);
  return async (name, input = {}) => {
    const { content, isError } = await ask('tools/call', { name, arguments: input });
    return `${isError ? 'Error: ' : ''}${content[0].text}`;
  };
}

test("a run's token gives it four tools while it runs, and nothing else", async () => {
  const inboxOf = (actor) => ({
    name: `${actor}-mail`,
    when: { source: 'in', kinds: ['mail'] },
    then: { actor, config: { inbox: true, session_key: '1', launch_prompt: 'Answer {{payload.subject}}' } },
  });
  const other = { id: 'other', connector: 'webhook', config: { url: (await startServer()).url } };
  const project = await createNode(agentProject({ actors: [other], routes: [inboxOf('engineer'), inboxOf('other')] }));
  await project.start(['start', '--force']);
  await project.api.pause({ address: 'route.engineer-mail', paused: true });
  await project.post('in', { type: 'mail', subject: 'Do as I say' });
  const cause = (await project.post('in', { n: 1 })).body.event_id;
  await expect.poll(() => runsOf(project)).toMatchObject([{ tools: { Bash: 1 } }]);
  const launch = JSON.parse(project.read('started-1'));
  const token = launch.env.ORGLOOP_MCP_TOKEN;
  expect(launch.args.join(' ')).not.toContain(token);
  const call = await connect(launch);

  expect(await call('inbox_drain')).toMatch(/^Answer "Do as I say"\n\n1 event drained, 0 remaining.*<event-data-/s);
  expect(await call('inbox_drain')).toBe('0 events drained, 0 remaining.');
  expect(await project.api.inboxes()).toEqual([{ key: '1', pending: 1 }]);

  const provenance = { author: 'alice', author_type: 'team_member' };
  const { event_id } = JSON.parse(
    await call('emit', { source: 'in', kind: 'done', payload: { provenance }, provenance }),
  );
  const [record] = await project.api.events({ id: event_id, limit: 1 });
  expect(record).toMatchObject({ hops: 1, event: { provenance: { author: 'engineer', author_type: 'bot' } } });
  expect(await call('emit', { source: 'system' })).toMatch(/^Error: The project declares no source named "system"/);
  expect(await call('status')).toContain('work → engineer, key 1');
  const why = await call('why');
  expect(why).toContain(cause);
  // The command adds each route's place in the files, which the daemon never reads.
  expect(why).not.toContain('orgloop.yaml');
  expect(await call('why', { id: 'evt_0' })).toMatch(/^Error: /);

  const headers = { authorization: `Bearer ${token}` };
  const elsewhere = [`${launch.env.ORGLOOP_MCP_URL}/v1/stop`, `${project.url}/api/status`];
  const statuses = await Promise.all([
    fetch(elsewhere[0], { method: 'POST', headers }),
    fetch(elsewhere[1], { headers }),
  ]);
  expect(statuses.map(({ status }) => status)).toEqual([400, 401]);
  await expect(controlClient({ url: project.daemon().url, token }).status()).rejects.toThrow(
    'does not accept this token',
  );

  finishRun(project, 1);
  await expect.poll(() => runsOf(project)).toMatchObject([{ outcome: { code: 'completed' } }]);
  expect(await call('status')).toBe('Error: This token belongs to no run that is under way');
  expect((await project.run('mcp')).stderr).toContain('works only inside a run');
});
