import type { GitConfig } from '../../generated/source-git';
import { type EventShape, INTEGER, listOf, mapOf, nullable, oneOf, TEXT } from '../../sdk/meaning/shape';
import { BRANCH_KINDS } from './events';

const PERSON = mapOf({ name: TEXT, email: TEXT, date: TEXT });
const PLACE = { repo: TEXT, branch: TEXT };

export function shapesOf({ repo, branches, paths }: GitConfig): EventShape[] {
  const common = { selection: { repo, branches, paths }, caused: true };
  const commits: EventShape = {
    ...common,
    kinds: ['commit', 'merge'],
    provenance: { platform: oneOf('git'), author: TEXT, author_type: oneOf('unknown', 'bot'), ...PLACE },
    payload: mapOf({
      ...PLACE,
      sha: TEXT,
      parents: listOf(TEXT),
      author: PERSON,
      committer: PERSON,
      subject: TEXT,
      message: TEXT,
      files: listOf(TEXT),
      files_changed: INTEGER,
    }),
  };
  const moves: EventShape = {
    ...common,
    kinds: BRANCH_KINDS,
    provenance: { platform: oneOf('git'), ...PLACE },
    payload: mapOf({ ...PLACE, before: nullable(TEXT), after: nullable(TEXT) }),
  };
  return paths ? [commits] : [commits, moves];
}
