// What is known about each workspace, in a file beside it.
import { mkdir, readdir, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { digest } from '../../../base/digest';
import { readTextIfPresent, writeAtomically } from '../../../base/files';
import type { PluginContext } from '../../../sdk/plugin';
import type { Session } from '../presets/preset';
import type { PresetName } from '../variables';
import type { Target } from './target';

export interface WorkspaceRecord {
  path: string;
  /** The path of the copy of which it is a worktree. */
  copy: string;
  actor: string;
  key: string;
  target: Target;
  localBranch: string;
  /** The newest commit of the remote branch that the checkout holds. Whatever lies on top of it is the agent's. */
  followed: string;
  /** The files are checked out, and `setup` has succeeded. */
  isReady: boolean;
  usedAt: number;
  /** It would have been removed by now, were it not for its unpushed work. */
  isOverdue?: boolean;
  session?: Session & { preset: PresetName };
  /** The wake whose runs have lately met an outage, and how many have. Each has added its message to the session. */
  outages?: { wake: string; count: number };
}

/**
 * Where an actor's workspaces are. That is outside the project, or an agent would find the project's secrets, its
 * instructions for agents and its git repository in the folders above its own. Each daemon has its own.
 */
export function folderOfActor({ env, stateDir, projectDir, dataDir }: PluginContext): string {
  const { XDG_STATE_HOME, HOME = homedir() } = env();
  const daemon = digest(stateDir ?? projectDir).slice(0, 12);
  return join(XDG_STATE_HOME || join(HOME, '.local/state'), 'orgloop', daemon, basename(dataDir));
}

export function readRecord(path: string): WorkspaceRecord | undefined {
  const text = readTextIfPresent(`${path}.json`);
  return text === undefined ? undefined : JSON.parse(text);
}

export async function writeRecord(record: WorkspaceRecord): Promise<void> {
  await mkdir(dirname(record.path), { recursive: true, mode: 0o700 });
  await writeAtomically(`${record.path}.json`, JSON.stringify(record));
}

export function removeRecord({ path }: WorkspaceRecord): Promise<void> {
  return rm(`${path}.json`, { force: true });
}

export async function recordsIn(folder: string): Promise<WorkspaceRecord[]> {
  const files = (await entriesOf(folder)).filter((path) => path.endsWith('.json'));
  return files.flatMap((file) => readRecord(file.slice(0, -'.json'.length)) ?? []);
}

export async function entriesOf(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.map((name) => join(folder, name));
}
