import { counted, oneLine } from '../../base/text';
import { describeDuration } from '../../base/units';
import { endsKey } from '../../graph/reason';
import { wordedStep } from '../../graph/records';
import type { RouteTrial, Trial } from '../../services/testing/trial';
import { stepJson } from '../events/json';
import { type Block, branch, notice, remark, tree } from '../layout/blocks';
import type { Style, View } from '../layout/view';
import { describeReason, worded } from '../reasons';
import { describeResult } from './route-result';

const STEP_WORDS = { pass: 'passed', drop: 'dropped', hold: 'held', defer: 'deferred' };

export function trialView(dryRun: boolean): View<Trial> {
  return {
    report({ event, declared, routes }, style) {
      const { id, source, type, provenance } = event;
      const kind = provenance.platform_event === undefined ? '' : `, ${provenance.platform_event}`;
      const count = counted(routes.filter(isMatched).length, 'route matches', 'routes match');
      const verdict = declared
        ? `${count}. Nothing was delivered: "orgloop emit" sends an event to the daemon.`
        : `No route matches, since the project has no source named "${oneLine(source)}".`;
      return [
        notice('info', [oneLine(`${id} from ${source} (${type}${kind})`)], 'event'),
        ...tree(routes.flatMap((route) => ['', routeBranch(route, style)])),
        '',
        remark(routes.some(isMatched) ? 'success' : 'warning', verdict),
      ];
    },

    /** OrgLoop 0.7.9's shape, and `routes`. */
    json({ event, routes }) {
      const matched = routes.filter(isMatched);
      const results = matched.flatMap(({ route, actor, state, steps }) => [
        { step: `route:${route}`, status: 'matched', duration_ms: 0 },
        ...steps.map((step) => ({
          step: `transform:${step.transform}`,
          status: step.action,
          duration_ms: step.ms ?? 0,
          ...wordedStep(step, describeReason),
        })),
        ...(state === 'woken' || state === 'waiting'
          ? [{ step: `deliver:${actor}`, status: dryRun ? 'dry_run' : 'simulated', duration_ms: 0 }]
          : []),
      ]);
      const trials = routes.map((trial) => ({ ...worded(trial), steps: trial.steps.map(stepJson) }));
      return { event, matched_routes: matched.length, results, routes: trials };
    },
  };
}

function isMatched({ state }: RouteTrial): boolean {
  return state !== 'unmatched';
}

function routeBranch(trial: RouteTrial, style: Style): Block {
  const { route, state, steps, wake } = trial;
  const mark =
    state === 'woken' || state === 'waiting' || endsKey(trial.reason)
      ? style.green('✓')
      : state === 'unapproved'
        ? style.yellow('…')
        : style.dim('✗');
  const delay = wake?.after_ms ? ` after ${describeDuration(wake.after_ms)}` : '';
  const prompt = wake?.prompt_file ? `, with ${[wake.prompt_file].flat().join(', ')}` : '';
  const decisions = steps.map(({ transform, action, reason, failed }) => {
    const why = reason === undefined ? '' : ` (${oneLine(reason)})`;
    return branch(`${transform}: ${failed ? 'failed, so ' : ''}${STEP_WORDS[action]}${why}`);
  });
  return branch(`${style.bold(route)}: ${describeResult(trial)}${delay}${prompt}`, decisions, { mark, indent: 4 });
}
