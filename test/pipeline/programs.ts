import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** The folder with gitlab-ci-local, Node 24 and each npm. */
export const PROGRAMS = execFileSync(join(import.meta.dirname, 'programs/install.sh'), { encoding: 'utf8' }).trim();
