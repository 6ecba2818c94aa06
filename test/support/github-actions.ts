// Runs a repository's own workflows as GitHub would: every `if`, `env` and `run` as written, with stand-ins for the actions.
import { cpSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { globSync } from 'tinyglobby';
import { parse } from 'yaml';
import { git } from '../plan/support';
import { scratchDir } from './project';

export const OFFLINE_NPM = { npm_config_offline: 'true', npm_config_update_notifier: 'false' };
const REPOSITORY = 'acme/org';
const AsyncFunction = (async () => {}).constructor;
const BOT = { login: 'github-actions[bot]' };

/** The expressions that the workflows use are JavaScript, once each dotted name is a lookup. */
function evaluate(expression, context) {
  const source = expression.replace(/'[^']*'|\b[a-z]+(?:\.[\w-]+)+/g, (part) =>
    part.startsWith("'") ? part : `lookUp(${JSON.stringify(part)})`,
  );
  const functions = {
    lookUp: (path) => path.split('.').reduce((value, key) => value?.[key], context) ?? '',
    cancelled: () => false,
    contains: (list, item) => list.includes(item),
    fromJSON: JSON.parse,
    hashFiles: () => 'hash',
  };
  return new Function(...Object.keys(functions), `return ${source}`)(...Object.values(functions));
}

const expand = (values = {}, context) =>
  Object.fromEntries(
    Object.entries(values).map(([key, value]) => [
      key,
      String(value).replace(/\$\{\{(.*?)\}\}/g, (_all, expression) => evaluate(expression, context)),
    ]),
  );
const holds = (condition, context) => evaluate(condition.replace(/^\$\{\{(.*)\}\}$/, '$1'), context);

/**
 * `project` is the repository. `secrets` go to every job that names them, a fork's too, as a private repository can
 * be set to do, and `environments` has those of each GitHub environment.
 */
export function createGithub(project, { secrets = {}, environments = {} } = {}) {
  const caches = new Map();
  const pulls = [];

  const actions = {
    'actions/setup-node': () => {},
    'actions/checkout': ({ ref }, job) => {
      const checkout = { dir: job.workspace, env: project.env };
      git(checkout, 'init', '--quiet');
      git(checkout, 'fetch', '--quiet', '--depth=2', project.dir, ref ?? job.run.ref);
      git(checkout, 'checkout', '--quiet', 'FETCH_HEAD');
      return { commit: git(checkout, 'rev-parse', 'HEAD') };
    },
    'actions/cache/restore': ({ key, path }) => {
      if (caches.has(key)) symlinkSync(caches.get(key), path);
      return { 'cache-hit': String(caches.has(key)), 'cache-primary-key': key };
    },
    'actions/cache/save': ({ key, path }) => {
      caches.set(key, join(scratchDir(), 'cache'));
      renameSync(path, caches.get(key));
      symlinkSync(caches.get(key), path);
    },
    'actions/upload-artifact': ({ name, path }, { run }) => {
      run.artifacts[name] = globSync(basename(path), { cwd: dirname(path), absolute: true });
    },
    'actions/download-artifact': ({ name, path }, { run }) => {
      for (const file of run.after.artifacts[name] ?? []) cpSync(file, join(path, basename(file)));
    },
    'actions/github-script': async ({ script }, { run, variables }) => {
      const commentsOf = (number) => pulls[number - 1].comments;
      const issues = {
        listComments: ({ issue_number }) => commentsOf(issue_number),
        createComment: ({ issue_number, body }) => {
          commentsOf(issue_number).push({ id: pulls.flatMap((each) => each.comments).length + 1, user: BOT, body });
        },
        updateComment: ({ comment_id, body }) => {
          pulls.flatMap((each) => each.comments).find(({ id }) => id === comment_id).body = body;
        },
      };
      const api = { paginate: (list, query) => list(query), rest: { issues, pulls: { list: () => pulls } } };
      const work = new AsyncFunction('github', 'context', 'require', 'process', script);
      await work(api, { repo: {}, payload: run.event }, createRequire(import.meta.url), { env: variables });
    },
  };

  async function runStep(step, job, context) {
    const inputs = expand(step.with, context);
    if (step.uses?.startsWith('./')) {
      const path = join(job.workspace, step.uses);
      const { runs } = parse(readFileSync(join(path, 'action.yml'), 'utf8'));
      job.variables.GITHUB_ACTION_PATH = path;
      return { ok: await runSteps(runs.steps, job, { ...context, inputs }) };
    }
    if (step.uses) return { ok: true, outputs: await actions[step.uses.split('@')[0]](inputs, job) };
    const added = readFileSync(job.variables.GITHUB_PATH, 'utf8').split('\n').filter(Boolean);
    const PATH = [...added, job.variables.PATH].join(':');
    const env = { ...job.variables, ...context.env, ...expand(step.env, context), PATH };
    const options = { cwd: job.workspace, env, extendEnv: false, reject: false, all: true };
    const { failed, all } = await execa('bash', ['-eo', 'pipefail', '-c', step.run], options);
    job.run.log += `${all}\n`;
    job.run.variables.push(env);
    return { ok: !failed };
  }

  async function runSteps(steps, job, outer) {
    const context = { ...outer, steps: {} };
    let passed = true;
    for (const step of steps) {
      if ((!passed && !step.if?.includes('cancelled()')) || (step.if && !holds(step.if, context))) continue;
      const { ok, outputs } = await runStep(step, job, context);
      context.steps[step.id] = { outputs, outcome: ok ? 'success' : 'failure' };
      passed &&= ok;
    }
    return passed;
  }

  /** Gives `{ok, jobs, log, summary, artifacts, variables}`, where `variables` has the environment of each command. */
  async function runWorkflow(file, name, { event = {}, ref = 'main', after } = {}) {
    const workflow = parse(git(project, 'show', `${ref}:.github/workflows/${file}`));
    const run = { ref, event, after, ok: true, jobs: [], log: '', summary: '', artifacts: {}, variables: [] };
    if (!(name in workflow.on)) return run;
    const github = {
      event,
      event_name: name,
      repository: REPOSITORY,
      ref_name: 'main',
      sha: git(project, 'rev-parse', ref),
    };
    for (const [id, { if: condition, environment, steps }] of Object.entries(workflow.jobs)) {
      if (!holds(condition, { github })) continue;
      const temp = scratchDir();
      const files = { GITHUB_PATH: '', GITHUB_STEP_SUMMARY: '', GITHUB_EVENT_PATH: JSON.stringify(event) };
      const variables = { PATH: project.env.PATH, HOME: scratchDir(), RUNNER_TEMP: temp, ...OFFLINE_NPM };
      Object.assign(variables, { GITHUB_ACTIONS: 'true', GITHUB_ACTOR: 'octo', GITHUB_REPOSITORY: REPOSITORY });
      for (const [variable, text] of Object.entries(files)) {
        variables[variable] = join(temp, variable);
        writeFileSync(variables[variable], text);
      }
      const context = {
        github,
        env: workflow.env,
        runner: { temp, os: 'Linux' },
        secrets: { ...secrets, ...environments[environment] },
      };
      const passed = await runSteps(steps, { run, variables, workspace: scratchDir() }, context);
      run.ok &&= passed;
      run.jobs.push(id);
      run.summary += readFileSync(variables.GITHUB_STEP_SUMMARY, 'utf8');
    }
    return run;
  }

  const push = (ref = 'main') => {
    const event = {
      repository: { default_branch: 'main' },
      head_commit: { message: git(project, 'log', '-1', '--format=%B', ref) },
    };
    return runWorkflow('orgloop.yml', 'push', { event, ref });
  };

  function openPull({ owner = 'acme' } = {}) {
    const number = pulls.length + 1;
    const branch = `change-${number}`;
    git(project, 'branch', branch, 'main');
    const pull = {
      number,
      head: { repo: { full_name: `${owner}/org` } },
      comments: [],
      /** Commits what `edit` writes, and runs the checks and then the workflow that comments. */
      async push(edit) {
        git(project, 'switch', '--quiet', branch);
        await edit();
        git(project, 'add', '--all');
        git(project, 'commit', '--quiet', '--message', 'Change');
        pull.head.sha = git(project, 'rev-parse', 'HEAD');
        git(project, 'switch', '--quiet', '--force-create', 'trial-merge', 'main');
        git(project, 'merge', '--quiet', '--no-ff', '--no-edit', branch);
        git(project, 'switch', '--quiet', 'main');
        const event = { pull_request: { number, head: pull.head } };
        const run = await runWorkflow('orgloop.yml', 'pull_request', { event, ref: 'trial-merge' });
        const workflow_run = {
          event: 'pull_request',
          conclusion: run.ok ? 'success' : 'failure',
          head_sha: pull.head.sha,
          head_repository: { owner: { login: owner } },
        };
        await runWorkflow('orgloop-comment.yml', 'workflow_run', { event: { workflow_run }, after: run });
        return run;
      },
      merge() {
        git(
          project,
          'merge',
          '--quiet',
          '--no-ff',
          '--message',
          `Merge pull request #${number} from acme/${branch}`,
          branch,
        );
        return push();
      },
    };
    pulls.push(pull);
    return pull;
  }

  return { secrets, environments, caches, push, openPull, schedule: () => runWorkflow('orgloop.yml', 'schedule') };
}
