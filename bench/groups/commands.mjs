import { editOf, modularProject, PIPELINE, projectOf, tickets } from '../lib/inputs.mjs';
import { checkoutToComment } from '../lib/pipeline.mjs';
import { againstBareNode, Project } from '../lib/programs.mjs';
import { inScope } from '../lib/scope.mjs';
import { median, QUICK, sized } from '../lib/size.mjs';
import { startWired } from '../lib/traffic.mjs';
import { post } from '../lib/wire.mjs';

const LARGE = { routes: sized(10_000, 30), transforms: PIPELINE };
const largeFiles = () => projectOf(LARGE);

// The settings that commands run in. Each is made once, and gives the `project`, its `files` and a `name`.

function small(scope) {
  const files = projectOf({ routes: 10, transforms: PIPELINE });
  const events = [{ source: 'inbound', payload: JSON.parse(tickets()(0).body) }];
  const tests = { tests: [{ name: 'wakes', events, expect: [{ route: 'route-0', wakes: 1 }] }] };
  return { name: '10 routes', files, project: new Project(scope, { ...files, 'tests/routes.yaml': tests }) };
}

async function live(scope) {
  const sources = ['inbound', 'claude-code'].map((id, n) => ({ id, connector: n ? id : 'webhook' }));
  const wired = await startWired(scope, 0, { routes: 10, transforms: PIPELINE, sources });
  await post(wired.daemon.port, tickets({ routes: 10 }), { to: 100, connections: 1 });
  await wired.project.run('plan --out saved.plan');
  return { name: '10 routes, running', ...wired };
}

async function large(scope) {
  const files = scope.once(largeFiles);
  const project = new Project(scope, files);
  for (const command of ['init', 'add .', 'commit -m Start']) await project.git(command);
  return { name: '10,000 routes', files, project };
}

async function largeLive(scope) {
  return { name: '10,000 routes, running', ...(await startWired(scope, 0, LARGE)) };
}

function modular(scope) {
  const files = modularProject(sized(1000, 3));
  return { name: 'a module with 1,000 instances', files, project: new Project(scope, files) };
}

/** A route is edited before each run. In `line`, `ROUND` stands for the run's number. */
function command(line, setting, { most, ...options } = {}) {
  return async (_scope, group) => {
    const { name, project, files } = await group.once(setting);
    const prepare = (round) => {
      project.write(editOf(files, `${line} ${round}`));
      return line.replace('ROUND', round);
    };
    // The first run also fills the caches.
    const { peakMb } = QUICK ? {} : await project.weigh(prepare(0), options);
    const timing = await againstBareNode((round) => project.run(prepare(round), options), most ? 7 : 3);
    return { what: `\`${line.replace('-ROUND', '')}\`, ${name}`, ...timing, peakMb, target: { mostRatio: most } };
  };
}

/** `plan --base` after an edit, against the same with nothing changed. The two take turns. */
function reachAfter(what, editFor, mostRatio) {
  return async (scope) => {
    const { files, project } = await large(scope);
    const edited = editFor(files);
    const unchanged = Object.fromEntries(Object.keys(edited).map((path) => [path, files[path]]));
    const timeWith = async (written) => {
      project.write(written);
      // The first run brings the compiler's cache up to date.
      await project.run('plan --base HEAD');
      return (await project.run('plan --base HEAD')).ms;
    };
    const empty = [];
    const changed = [];
    for (let round = 0; round < sized(7, 1); round++) {
      empty.push(await timeWith(unchanged));
      changed.push(await timeWith(edited));
    }
    return {
      what: `\`plan --base HEAD\` after a change to ${what}`,
      value: median(changed),
      unit: 'ms',
      baseline: ['no change', median(empty)],
      target: { mostRatio },
    };
  };
}

function widerFilter({ 'orgloop.yaml': manifest }) {
  const wider = (transform) =>
    transform.name === 'filter' ? { ...transform, config: { match: transform.config.match } } : transform;
  return { 'orgloop.yaml': { ...manifest, transforms: manifest.transforms.map(wider) } };
}

/** Each run has a new folder and a new home, as in CI. */
function cold(line, { most, name = '10,000 routes', files = largeFiles } = {}) {
  return async (_scope, group) => {
    const run = () => inScope((scope) => new Project(scope, group.once(files)).run(line));
    return {
      what: `\`${line}\`, ${name}, in a new folder`,
      ...(await againstBareNode(run, 5)),
      target: { mostRatio: most },
    };
  };
}

async function startAndStop(scope) {
  const { project } = small(scope);
  const run = () =>
    inScope(async () => {
      const began = performance.now();
      const daemon = await project.start();
      await project.run('stop');
      await daemon.ended;
      return { ms: performance.now() - began };
    });
  return { what: '`start` and then `stop`, 10 routes', ...(await againstBareNode(run, 3)) };
}

const TURN = JSON.stringify({ session_id: 's-1', hook_event_name: 'Stop', cwd: '/srv/app' });

export const commands = {
  title: 'Commands',
  workloads: {
    version: command('version', small, { most: 2.6 }),
    'plan-small': command('plan', small, { most: 3.6 }),
    'validate-small': command('validate', small, { most: 3.6 }),
    'routes-small': command('routes', small, { most: 3.6 }),
    hook: command('hook claude-code-stop --config .', live, { most: 2.5, input: TURN }),
    'plan-large': command('plan', large, { most: 12.5 }),
    'plan-large-cold': cold('plan', { most: 22 }),
    'validate-large-cold': cold('validate', { most: 21 }),
    'plan-base': command('plan --base HEAD', large),
    'plan-markdown': command('plan --base HEAD --format markdown', large),
    'reach-one': reachAfter('one of 10,000 routes', (files) => editOf(files, 1), 1.1),
    'reach-all': reachAfter('a filter that 10,000 routes share', widerFilter, 2.5),
    'ci-comment': checkoutToComment,
    'plan-running': command('plan', largeLive),
    'plan-modules': command('plan', modular),
    'routes-large': command('routes', large),
    'why-large': command('why --last', async (scope) => {
      const setting = await scope.once(largeLive);
      await post(setting.daemon.port, tickets(), { to: 1 });
      return setting;
    }),
    help: command('--help', small),
    completion: command('completion bash', small),
    env: command('env', small),
    test: command('test', small),
    inspect: command('inspect route.route-1', small),
    init: cold('init --no-interactive --name acme --connectors github,openclaw', {
      name: 'no project',
      files: () => ({}),
    }),
    add: command('add route added-ROUND --source inbound --actor agent', small),
    'start-stop': startAndStop,
    doctor: command('doctor --offline', live, { exitCode: 1 }),
    apply: command('apply --auto-approve', live),
    rollback: command('rollback --auto-approve', live),
    show: command('show saved.plan', live),
    history: command('history', live),
    status: command('status', live),
    logs: command('logs', live),
    events: command('events list', live),
    why: command('why --last', live),
    queue: command('queue list', live),
    emit: command('emit inbound', live, { input: '{"team": "team-1"}' }),
    pause: command('pause route.route-9', live),
    token: command('token create reader-ROUND --role read', live),
  },
};
