import { UserError } from '../../base/errors';

/** A file that cannot be opened as a store. `problem` says why without naming it, for a caller that opened a copy. */
export class UnusableFile extends UserError {
  readonly problem: string;

  constructor(code: string, message: string, help: string, problem: string) {
    super(code, message, help);
    this.problem = problem;
  }
}

export function damaged(path: string, problem: string): UnusableFile {
  const help = 'The file has not been changed. Bring back a backup with "orgloop state restore FILE".';
  return new UnusableFile('damaged-store', `Cannot use the database ${path}: ${problem}`, help, problem);
}

export function tooNew(path: string, format: number, latest: number): UnusableFile {
  const formats = `has format ${format}, and this version of orgloop reads up to ${latest}`;
  const help = 'Upgrade orgloop. The file has not been changed.';
  return new UnusableFile('newer-store', `${path} ${formats}`, help, `it ${formats}`);
}
