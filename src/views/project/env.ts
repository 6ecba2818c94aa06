import { basename } from 'node:path';
import { counted, oneLine, visible } from '../../base/text';
import type { DaemonValue, EnvReport, VariableFacts } from '../../services/variables/env';
import { grid, notice, remark, spaced } from '../layout/blocks';
import { withoutMiddle } from '../layout/names';
import type { Style, View } from '../layout/view';

const ORIGIN_WIDTH = 40;

const DAEMON_WORDS: Record<DaemonValue, string> = {
  same: 'same value',
  different: 'another value',
  stale: 'older value',
  set: 'set',
  unset: 'not set',
  unapplied: 'not applied yet',
  failing: 'old value',
};

export function placesOf({ places, useCount }: VariableFacts): string {
  const shown = [...new Set(places.map(({ file, line }) => `${oneLine(file)}:${line}`))].join(', ');
  if (useCount === 0) return 'scripts only';
  if (places.length === 0) return counted(useCount, 'place');
  return useCount > places.length ? `${shown} and ${useCount - places.length} more` : shown;
}

/** What to do about a variable, if anything. */
export function adviceOn(variable: VariableFacts, file: string): string | undefined {
  const { missing, daemon, from, description, help_url, error, unresolved } = variable;
  if (error) return `The daemon cannot refresh it: ${error}`;
  if (unresolved)
    return `Its value is a reference to ${unresolved} that nothing has resolved. Give it a command that reads the secret, under "variables".`;
  if (missing && from) return `The daemon cannot see this shell's value. Put it in ${basename(file)}.`;
  if (missing) return [description ?? `Set it in ${basename(file)}.`, help_url ?? []].flat().join(': ');
  if (daemon === 'stale') return 'It has changed since the last apply. Run "orgloop env reload".';
  if (daemon !== 'different') return undefined;
  return from?.startsWith('.env')
    ? `The daemon was started with a value of its own, which wins over ${from}. Restart it without that.`
    : `The daemon does not see this shell's value. Put it in ${basename(file)}.`;
}

function valueCell({ from, origin, empty, missing }: VariableFacts, style: Style): string {
  if (origin !== undefined)
    return `${from} ${from === 'file' ? withoutMiddle(oneLine(origin), ORIGIN_WIDTH) : oneLine(origin, ORIGIN_WIDTH)}`;
  if (!from) return missing ? style.red('missing') : 'the daemon';
  return empty ? style.yellow(`${from} (empty)`) : from;
}

export const envView: View<EnvReport> = {
  report({ variables, file }, style) {
    if (variables.length === 0) return [remark('info', 'This project uses no variables.')];
    const withDaemon = variables.some(({ daemon }) => daemon);
    const rows = variables.map((each) => [
      each.name,
      valueCell(each, style),
      ...(each.daemon ? [DAEMON_WORDS[each.daemon]] : []),
      placesOf(each),
      oneLine(each.description?.split('. ')[0] ?? '', 76),
    ]);
    const titles = ['VARIABLE', 'VALUE FROM', ...(withDaemon ? ['DAEMON'] : []), 'USED IN'];
    const head = variables.some((each) => each.description) ? [...titles, 'FOR'] : titles;
    const advice = variables.flatMap((each) => {
      const text = adviceOn(each, file);
      return text ? remark('warning', `${style.bold(each.name)}: ${visible(text)}`) : [];
    });
    const missing = variables.filter((each) => each.missing).length;
    const total = counted(variables.length, 'variable');
    const verdict = missing > 0 ? style.red(`${missing} of ${total} missing.`) : `${total}, none missing.`;
    return spaced([[grid(rows, { head })], advice, [notice(advice.length > 0 ? 'warning' : 'success', [verdict])]]);
  },
  json({ variables }) {
    const missing = variables.filter((each) => each.missing).length;
    const entries = variables.map(({ name, missing, places, useCount, ...rest }) => [
      name,
      { set: !missing, source: places[0]?.file, ...rest, used_in: places, use_count: useCount },
    ]);
    return { variables: Object.fromEntries(entries), set: variables.length - missing, missing };
  },
};

/** What helps someone who is asked for a variable's value. */
export function notesOn(variable: VariableFacts): string[] {
  const { description, help_url } = variable;
  const notes = [description, help_url && `Get one at ${help_url}`, `Used in ${placesOf(variable)}. Enter skips it.`];
  return notes.flatMap((note) => (note ? oneLine(note) : []));
}

export const envFilledView: View<{ saved: string[]; report: EnvReport }> = {
  report({ saved, report: { variables, file } }, style) {
    const left = variables.filter(({ missing, empty }) => missing || empty).map(({ name }) => name);
    const next = variables.some(({ daemon }) => daemon === 'stale') ? 'env reload' : 'apply';
    const lines = [
      saved.length > 0 ? `${style.green('Saved')} ${saved.join(', ')} in ${basename(file)}.` : 'Nothing was saved.',
      left.length > 0 ? `${style.yellow('Still without a value:')} ${left.join(', ')}.` : `Next: orgloop ${next}`,
    ];
    return ['', notice(left.length > 0 ? 'warning' : 'success', lines)];
  },
};

export const envExampleView: View<{ file: string; added: string[] }> = {
  report: ({ added }) => [
    added.length > 0
      ? remark('success', `Added to .env.example: ${added.join(', ')}.`)
      : remark('info', 'No variable is missing from .env.example.'),
  ],
};
