import { randomBytes } from 'node:crypto';
import { expect, inject, onTestFinished } from 'vitest';
import { runSql } from '../../scripts/lib/postgres.mjs';
import { controlClient } from '../../src/control/client';
import { createProject } from './project';

/** The URL of a new database, which goes with the test. */
export async function createDatabase(server = inject('postgres')) {
  const name = `orgloop_test_${randomBytes(6).toString('hex')}`;
  await runSql(server, `CREATE DATABASE ${name}`);
  onTestFinished(() => runSql(server, `DROP DATABASE ${name} WITH (FORCE)`));
  return Object.assign(new URL(server), { pathname: name }).href;
}

/** A project whose daemon is a child of the test, run as a service would run it. */
export async function createNode(files = {}, variables = {}) {
  const project = await createProject(files, variables);
  const node = Object.assign(project, {
    process: undefined,
    api: undefined,
    id: undefined,
    launch(args = ['start', '--resume']) {
      node.process = project.spawn(args);
    },
    async start(args?: string[]) {
      node.launch(args);
      const { child, output } = node.process;
      await expect.poll(() => output.stdout !== '' || child.exitCode !== null).toBe(true);
      expect(child.exitCode, output.all).toBe(null);
      node.api = controlClient(project.daemon());
      node.id = (await node.api.status()).id;
    },
    signal: (name) => node.process.child.kill(name),
    end(signal = 'SIGKILL') {
      node.signal(signal);
      return node.process.done;
    },
  });
  return node;
}

/** Nodes on one database, none of them started. Only the first has the project's files. */
export async function createCluster(size, files, variables = {}, server?: string) {
  const url = await createDatabase(server);
  const nodes = [];
  while (nodes.length < size)
    nodes.push(await createNode(nodes.length === 0 ? files : {}, { ORGLOOP_STORE: url, ...variables }));
  return { url, nodes };
}

/** The ids of the nodes that `node` takes to be alive. */
export const nodesSeenBy = async (node) => (await node.api.status()).nodes.map(({ id }) => id).sort();
