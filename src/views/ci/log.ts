import { counted } from '../../base/text';
import type { Commented } from '../../services/ci/gitlab-notes';
import type { View } from '../layout/view';
import { inert } from '../plan/lines';

/** GitHub's runner obeys a line that starts with `::`, so text from a change must never make one. */
export function logText(text: string): string {
  return text
    .split('\n')
    .map((line) => inert(line).replace(/^(\s*):(?=:)/, '$1\\u003a'))
    .join('\n');
}

export function logHeading(folder: string, environment?: string): string {
  const project = folder === '.' ? 'The project' : `The project in ${inert(folder)}`;
  return `\n== ${project}${environment ? `, in ${environment}` : ''} ==`;
}

const SKIPPED = {
  'no-token': 'No comment was written, since ORGLOOP_COMMENT_TOKEN is not set.',
  'no-merge-request': 'No comment was written, since this commit has no open merge request.',
};

export const commentedView: View<Commented> = {
  text: (result) =>
    'skipped' in result
      ? SKIPPED[result.skipped]
      : `Added ${counted(result.added, 'comment')}, and updated ${result.updated}.`,
};
