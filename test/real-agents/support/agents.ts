// The two ways to run a real agent against the scripted model: through a daemon, or through the actor alone.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { exec } from '../../../src/plugins/exec';
import { startServer } from '../../support/http';
import { anEvent, createPlugin } from '../../support/plugin';
import { createProject, scratchDir, writeFiles } from '../../support/project';
import { anAttempt, aWake } from '../../support/wake';
import { homeFilesFor, variablesFor } from './homes';

export const PRESETS = ['claude', 'codex', 'opencode'];

export const envFile = (variables) =>
  Object.entries(variables)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');

/**
 * A project, not yet applied, whose agents find `model` and whose keys are in `.env`. With `watch`, a route takes the
 * `actor.stopped` events of that source, and `project.stops()` lists them.
 */
export async function createAgentProject(model, manifest, { watch } = {}) {
  const { sources = [{ id: 'in', connector: 'webhook' }], actors = [], routes = [] } = manifest;
  const watcher = await startServer();
  const watching = {
    actors: watch ? [{ id: 'watcher', connector: 'webhook', config: { url: watcher.url } }] : [],
    routes: watch
      ? [{ name: 'watch', when: { source: watch, events: ['actor.stopped'] }, then: { actor: 'watcher' } }]
      : [],
  };
  const project = await createProject({
    '.env': envFile(variablesFor(model)),
    'orgloop.yaml': {
      ...manifest,
      sources,
      actors: [...actors, ...watching.actors],
      routes: [...routes, ...watching.routes],
    },
  });
  writeFiles(project.home, homeFilesFor(model));
  return Object.assign(project, { stops: () => watcher.accepted().map(({ event }) => event) });
}

/**
 * An `exec` actor with no daemon. `run(word)` wakes it with an event that holds that word, and gives its delivery
 * with the `transcript` that it streamed.
 */
export async function createAgent(model, config, variables = {}) {
  const home = scratchDir();
  writeFiles(home, homeFilesFor(model));
  const env = { PATH: process.env.PATH, HOME: home, ...variablesFor(model), ...variables };
  // The presets write this path into their rules, where these characters could have a meaning.
  const projectDir = join(scratchDir(), 'my org, [new] (2)');
  mkdirSync(projectDir);
  const { plugin, dir } = await createPlugin(exec, config, { env: () => env, projectDir });

  async function run(word, { signal, maxCostUsd, payload, transcript = [], ...wake } = {}) {
    const attempt = { ...anAttempt(signal), maxCostUsd, transcribe: (entry) => transcript.push(entry) };
    return { ...(await plugin.deliver(aWake([anEvent({ ...payload, word })], wake), attempt)), transcript };
  }
  return { plugin, dir, home, env, run };
}
