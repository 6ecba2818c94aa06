// Where this user's daemons are, for commands that run outside any project: an agent drains its inbox from its own folder.
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { digest } from '../base/digest';
import { readTextIfPresent, writeAtomically } from '../base/files';

type Environment = Readonly<Record<string, string | undefined>>;

export interface Listing {
  projectDir: string;
  stateDir: string;
}

/** What belongs to the user rather than to a project. */
export function userFolder(env: Environment, ...names: string[]): string {
  return join(env.HOME || homedir(), '.orgloop', ...names);
}

/** Returns how to take the listing away again. */
export async function listDaemon(env: Environment, { projectDir, stateDir }: Listing): Promise<() => void> {
  const file = userFolder(env, 'daemons', `${digest(stateDir)}.json`);
  mkdirSync(userFolder(env, 'daemons'), { recursive: true, mode: 0o700 });
  await writeAtomically(file, JSON.stringify({ projectDir, stateDir }));
  return () => rmSync(file, { force: true });
}

/** One that was killed stays listed, so only an answer proves that it runs. */
export function listedDaemons(env: Environment): Listing[] {
  const folder = userFolder(env, 'daemons');
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => readTextIfPresent(join(folder, name)) ?? [])
    .map((text) => JSON.parse(text) as Listing)
    .filter(({ projectDir }) => existsSync(projectDir));
}
