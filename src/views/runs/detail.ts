import { counted, oneLine, visible } from '../../base/text';
import type { RunRecord, Tokens, TranscriptRecord } from '../../graph/run';
import type { RunDetail, RunUpdate } from '../../services/runs/runs';
import { type Block, code, grid, remark, section } from '../layout/blocks';
import { localTime, relative } from '../layout/time';
import type { ReportView, Style, View } from '../layout/view';
import { describeReason } from '../reasons';
import { costOf, durationOf, paintOutcome, placeOf, runJson } from './figures';

const LABELS: Record<TranscriptRecord['kind'], string> = {
  prompt: 'prompt',
  message: 'agent',
  tool_call: 'call',
  tool_result: 'result',
  stdout: 'stdout',
  stderr: 'stderr',
};
const LABEL_WIDTH = 6;
const LOST = 'Its daemon died, so these are the last figures that were stored.';

export const runDetailView: View<RunDetail> = {
  report({ run, transcript, now }, style) {
    const entries = transcript.length > 0 ? code(transcriptLines(transcript, 0, style)) : style.dim('None is stored.');
    return [headline(run, style), facts(run, now, style), '', section('Transcript', [entries])];
  },
  json: ({ run, transcript }) => ({ ...runJson(run), transcript }),
};

/** With `--json`, each of `lines` is printed on a line of its own. */
export const runUpdateView: ReportView<RunUpdate> & { lines(update: RunUpdate): object[] } = {
  report(update, style) {
    if (update.stage === 'transcript') return [code(transcriptLines(update.entries, update.after, style))];
    const { run, now } = update;
    if (update.stage === 'found') return [`${style.bold(run.id)}  ${placeOf(run)}`];
    return ['', headline(run, style), facts(run, now, style)];
  },
  lines(update) {
    if (update.stage === 'transcript') return update.entries;
    return update.stage === 'ended' ? [runJson(update.run)] : [];
  },
};

export const cancelledRunView: View<RunRecord> = {
  report: (run) => [remark('success', `Cancelled ${run.id} (${placeOf(run)}). Its wake will not be tried again.`)],
  json: runJson,
};

function headline(run: RunRecord, style: Style): string {
  return `${style.bold(run.id)}  ${placeOf(run)}  ${paintOutcome(run, style)}`;
}

function facts(run: RunRecord, now: number, style: Style): Block {
  const { outcome, reason, startedAt, host, model, turns, tokens, sessionId, resumed, workspace } = run;
  const { tools = {}, denials = [], commits = [] } = run;
  const lines = (texts: string[]): string => texts.map((text) => oneLine(text)).join('\n');
  const rows: Record<string, string | undefined> = {
    Result: outcome?.code === 'lost' ? LOST : reason && oneLine(describeReason(reason), 1000),
    Began: `${localTime(startedAt)} (${relative(startedAt, now)}) on ${oneLine(host)}`,
    Time: durationOf(run, now),
    Wake: run.wake,
    Model: model && `${oneLine(model)}${turns ? `, ${counted(turns, 'turn')}` : ''}`,
    Tokens: tokens && tokenWords(tokens),
    Cost: run.costEstimated ? `${costOf(run)}, at the price per token of an earlier run` : costOf(run),
    Tools: oneLine(
      Object.entries(tools)
        .map(([tool, count]) => `${tool} ${count}`)
        .join(', '),
      1000,
    ),
    Denied: lines(denials.map(({ tool, input }) => `${tool} ${input}`)),
    Session: sessionId && `${oneLine(sessionId)}${resumed ? ', resumed' : ''}`,
    Workspace: workspace && oneLine(`${workspace.branch} in ${workspace.path}`, 1000),
    Commits: lines(commits.map(({ sha, subject }) => `${sha.slice(0, 12)} ${subject}`)),
  };
  return grid(Object.entries(rows).flatMap(([name, value]) => (value ? [[style.dim(name), value]] : [])));
}

function tokenWords({ input, output, cacheRead, cacheWrite }: Tokens): string {
  const counts = { in: input, out: output, 'read from the cache': cacheRead, 'written to the cache': cacheWrite };
  return Object.entries(counts)
    .flatMap(([words, count]) => (count > 0 ? counted(count, words, words) : []))
    .join(', ');
}

/** Every line of an entry stands behind a bar, so that no text can pass for another entry. */
function transcriptLines(entries: readonly TranscriptRecord[], after: number, style: Style): string[] {
  return entries.flatMap((entry, index) => {
    const { kind, text, tool, failed, at, position } = entry;
    const missing = position - (entries[index - 1]?.position ?? after) - 1;
    const gap = missing > 0 ? [style.dim(`… ${counted(missing, 'entry', 'entries')} left out`)] : [];
    const time = localTime(at).slice(-8);
    const label = (failed ? 'failed' : LABELS[kind]).padEnd(LABEL_WIDTH);
    const paint = failed || kind === 'stderr' ? style.red : kind === 'message' ? style.green : style.cyan;
    const body = visible(`${tool ? `${tool} ` : ''}${text.trimEnd().replaceAll('\r\n', '\n')}`).split('\n');
    const margins = [`${style.dim(time)} ${paint(label)}`, ' '.repeat(time.length + 1 + LABEL_WIDTH)];
    return [...gap, ...body.map((line, number) => `${margins[Math.min(number, 1)]} ${style.dim('│')} ${line}`)];
  });
}
