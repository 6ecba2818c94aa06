// The same work at 1, 10 and 100 times the size. Neither time nor memory may grow faster than that.
import { editOf, modularProject, PIPELINE, projectOf, tickets } from '../lib/inputs.mjs';
import { Project } from '../lib/programs.mjs';
import { numeral } from '../lib/report.mjs';
import { inScope } from '../lib/scope.mjs';
import { sized } from '../lib/size.mjs';
import { daemonRate, startWired } from '../lib/traffic.mjs';
import { post } from '../lib/wire.mjs';

/** `measure(scope, size)` gives `{ ms, peakMb }`. The figure is the time at the largest size. */
function grown(what, base, measure, target = { mostRatio: 10 }) {
  return async () => {
    const sizes = sized([base, 10 * base, 100 * base], [base]);
    const results = [];
    for (const size of sizes) results.push(await inScope((scope) => measure(scope, size)));
    const series = (key) => results.map((result) => numeral(result[key])).join(' → ');
    const [last, before = last] = results.toReversed();
    return {
      what: `${what.replace('SIZES', sizes.map(numeral).join(' → '))}: ${series('ms')} ms, ${series('peakMb')} MB`,
      value: last.ms,
      unit: 'ms',
      baseline: ['a tenth', before.ms],
      target,
      peakMb: last.peakMb,
      mostMb: 10 * before.peakMb,
    };
  };
}

const compiling = (line, filesOf) => (scope, size) => new Project(scope, filesOf(size)).weigh(line);
const routed = (shape) => (routes) => projectOf({ routes, shape, transforms: PIPELINE });

function inOneFile(routes) {
  const files = Object.entries(routed('value')(routes));
  const isRoutes = ([name]) => name.startsWith('routes/');
  const all = files.filter(isRoutes).flatMap(([, file]) => file.routes);
  return { ...Object.fromEntries(files.filter((file) => !isRoutes(file))), 'routes/all.yaml': { routes: all } };
}

/** The time of so many events through the daemon. */
const moving = (events, optionsOf) => async (scope, size) => {
  const { rate, peakMb } = await daemonRate(scope, { events, ...optionsOf(size) });
  return { ms: (events * 1000) / rate, peakMb };
};

async function replay(scope, size) {
  const events = sized(size, 20);
  const { project, files, daemon, sink } = await startWired(scope, events, { routes: 25, transforms: PIPELINE });
  await post(daemon.port, tickets({ routes: 25 }), { to: events });
  await sink.reach(events);
  project.write(editOf(files, 1));
  return project.weigh('plan --replay 7d');
}

export const growth = {
  title: 'Growth',
  workloads: {
    'grow-files': grown('`plan`, SIZES routes, 25 to a file', 100, compiling('plan', routed('value'))),
    'grow-one-file': grown('`plan`, SIZES routes in one file', 100, compiling('plan', inOneFile)),
    'grow-lists': grown('`plan --json`, SIZES routes with lists', 100, compiling('plan --json', routed('list'))),
    'grow-modules': grown('`plan`, SIZES instances of a module', 30, compiling('plan', modularProject)),
    'grow-routes': grown(
      '5,000 events, SIZES routes with globs',
      100,
      moving(5000, (routes) => ({ routes, shape: 'glob' })),
    ),
    'grow-payloads': grown(
      '100 events of SIZES KB',
      10,
      moving(100, (kb) => ({ bytes: kb * 1024, window: 8 })),
    ),
    replay: grown('`plan --replay`, SIZES events', 1000, replay, { most: 5000 }),
  },
};
