import type { Document } from 'yaml';
import type { DaemonVariables } from '../../ci/projects';
import type { Draft } from '../draft';

/** What differs between one CI system's pipeline and another's. Paths start at the root of the repository. */
export interface PipelineSystem {
  /** The file that has the jobs. */
  file: string;
  /** Where in that file `ORGLOOP_PACKAGE` and `ORGLOOP_PROJECTS` are. */
  settings: string[];
  /** Holds the script that installs orgloop. */
  installFolder: string;
  /** Drafts the files that go with `file`, and returns its text and what is left to do by hand. */
  create(files: Draft): { text: string; steps: string[] };
  /** For a system whose jobs get only the variables that they name. */
  passVariables?(pipeline: Document, daemons: DaemonVariables[]): void;
  variableSteps(daemons: DaemonVariables[]): string[];
}

export function namesOf(daemons: readonly DaemonVariables[], kind: keyof DaemonVariables): string {
  return daemons.map((each) => each[kind]).join(', ');
}
