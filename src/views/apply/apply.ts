import type { Applied } from '../../services/apply/apply';
import type { Started } from '../../services/daemon/start';
import { notice } from '../layout/blocks';
import { plainText } from '../layout/plain';
import type { ReportView, Style, View } from '../layout/view';
import { planJson } from '../plan/json';
import { countsText, DONE, inert } from '../plan/lines';
import { riskBlocks, warningBlocks } from '../plan/text';

/** Follows the plan's own text. */
export const appliedView: View<Applied> = {
  report(applied, style) {
    const started = applied.started ? [`The daemon now runs in the background${listening(applied)}`] : [];
    const isReadAgain = !applied.changed && applied.plan.patch.settings.variables !== undefined;
    const read = isReadAgain ? ['The daemon has read the entries under "variables" again, and uses those values.'] : [];
    return ['', notice('success', [outcome(applied, style), ...read, ...started])];
  },
  json: ({ plan, lineage, serial, changed, started, hookUrl }) => ({
    ...planJson(plan),
    applied: { lineage, serial, changed, daemon_started: started, hook_url: hookUrl },
  }),
};

export const startedView: ReportView<Started> = {
  report(started, style) {
    const { mode, pid, serial, applied } = started;
    const place = { foreground: 'is running', background: 'runs in the background', existing: 'was already running' }[
      mode
    ];
    const resumed =
      serial === 0 ? 'Nothing has been applied yet. Waiting for an apply.' : `Resumed revision ${serial}.`;
    return [
      ...(applied ? [...warningBlocks(applied.plan), ...riskBlocks(applied.plan)] : []),
      notice('success', [
        applied ? outcome(applied, style) : resumed,
        `The daemon ${place} (pid ${pid})${listening(started)}`,
      ]),
      ...(mode === 'foreground' ? [style.dim('Press Ctrl-C to stop.')] : []),
    ];
  },
  json: ({ mode, pid, serial, hookUrl, applied }) => ({
    mode,
    pid,
    serial,
    hook_url: hookUrl,
    changed: applied?.changed ?? false,
    summary: applied?.plan.summary,
  }),
};

/** The first lines of the daemon's own output, and text like the rest of it. */
export const foregroundView: View<Started> = {
  text: (started, style) => plainText(startedView.report(started, style), style),
  json: startedView.json,
};

function outcome({ changed, serial, plan }: Applied, style: Style): string {
  if (!changed) return `Nothing to apply. Revision ${serial} is live.`;
  return `${style.green(style.bold('Applied:'))} ${countsText(plan.summary, DONE)}. Revision ${serial} is live.`;
}

function listening({ hookUrl }: { hookUrl?: string }): string {
  return hookUrl ? `, listening on ${inert(hookUrl)}` : '.';
}
