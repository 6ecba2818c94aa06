import { counted, oneLine } from '../../base/text';
import type { Check } from '../../services/doctor/check';
import type { Diagnosis, Section } from '../../services/doctor/doctor';
import { type Block, branch, grid, notice, section } from '../layout/blocks';
import type { Style, View } from '../layout/view';
import { unbroken } from '../layout/wrap';
import { detailOf, subjectOf, wordsOf } from './findings';

/** More checks than this that passed in one section are counted rather than listed. */
const PASSED_SHOWN = 8;

export const doctorView: View<Diagnosis & { report?: string }> = {
  report(diagnosis, style) {
    const { sections, now, report } = diagnosis;
    const all = allChecks(diagnosis);
    const errors = all.filter(({ status }) => status === 'error').length;
    const passed = all.filter(({ status }) => status === 'ok').length;
    const warnings = all.length - errors - passed;
    const counts = [
      errors > 0 && style.red(counted(errors, 'error')),
      warnings > 0 && style.yellow(counted(warnings, 'warning')),
    ].filter(Boolean);
    const notes = all.filter(({ note }) => note).length;
    const noted = notes > 0 ? `, ${notes} with a note (○)` : '';
    const verdict = [
      counts.length === 0
        ? style.green(`All ${counted(passed, 'check')} passed${noted}.`)
        : `${counts.join(', ')}; ${counted(passed, 'check')} passed${noted}.`,
      ...(report ? [`Wrote ${unbroken(report, style)}, which holds no secret and no payload.`] : []),
    ];
    return [
      ...sections.flatMap((each) => [section(each.title, checkBlocks(checksIn(each, now), style)), '']),
      notice(errors > 0 ? 'error' : warnings > 0 ? 'warning' : 'success', verdict),
    ];
  },
  json: (diagnosis) => ({
    status: diagnosis.status,
    project: diagnosis.project,
    checks: allChecks(diagnosis).map(({ shareable: _shareable, ...check }) => check),
    report: diagnosis.report,
  }),
};

export function allChecks({ sections, now }: Diagnosis): Check[] {
  return sections.flatMap((each) => checksIn(each, now));
}

/** A health finding is shown as one more check. */
function checksIn({ findings, checks }: Section, now: number): Check[] {
  const found = findings.map((finding): Check => {
    const words = wordsOf(finding, now);
    const { severity, code } = finding;
    return {
      category: 'service',
      name: subjectOf(finding),
      status: severity === 'note' ? 'ok' : severity,
      note: severity === 'note' || undefined,
      code,
      detail: detailOf(words),
      fix: words.fix,
      shareable: words.summary,
    };
  });
  return [...found, ...checks];
}

function checkBlocks(checks: readonly Check[], style: Style): Block[] {
  const marks = { ok: style.green('✓'), missing: style.yellow('!'), warning: style.yellow('!'), error: style.red('✗') };
  const passed = checks.filter(({ status, note }) => status === 'ok' && !note);
  const rows = passed.map((check) => [`${marks.ok} ${oneLine(check.name)}`, style.dim(factsOf(check))]);
  // These are sentences, which a column beside the names would leave too little room.
  const findings = checks.flatMap((check) => {
    const { name, status, note, fix, description, help_url } = check;
    if (status === 'ok' && !note) return [];
    const about = [description, help_url].filter(Boolean).join(' ');
    const body = [
      ...(about ? [style.dim(oneLine(about))] : []),
      ...(fix ? [style.cyan(`→ ${oneLine(fix, 1000)}`)] : []),
    ];
    return branch(`${style.bold(oneLine(name))}: ${factsOf(check)}`, body, {
      mark: note ? style.cyan('○') : marks[status],
    });
  });
  if (passed.length > PASSED_SHOWN)
    return [`${marks.ok} ${style.dim(`${counted(passed.length, 'check')} passed`)}`, ...findings];
  return passed.length > 0 ? [grid(rows), ...findings] : findings;
}

function factsOf({ detail, identity, scopes }: Check): string {
  const facts = [
    detail,
    identity && !detail.includes(identity) && `as ${identity}`,
    scopes?.length && `scopes ${scopes.join(', ')}`,
  ];
  return oneLine(facts.filter(Boolean).join(', '), 1000);
}
