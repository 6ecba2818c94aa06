import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { UserError } from '../base/errors';
import { readTextIfPresent, writeAtomically } from '../base/files';
import { isObject, stringifyJson } from '../base/json';
import { largestFileBytes, parseLargeJson } from '../base/large-json';
import type { AuditEntry } from '../graph/audit';
import { allNodes } from '../graph/graph';
import type { AppliedState } from './api';
import type { Endpoint } from './client';

/** How to reach a running daemon. One that was killed leaves this behind, so only an answer proves that it runs. */
export interface DaemonRecord extends Endpoint {
  pid: number;
  hookUrl?: string;
  /** Opens the read-only `/api/*` on the hook listener. */
  api_token: string;
  /** Lets `orgloop hook` prove that a request is its own, and nothing else. */
  hook_token: string;
}

/** The files of one state folder. */
export class StateFolder {
  readonly dir: string;
  /** The project's own state folder, which holds those of its environments. */
  readonly root: string;

  constructor(dir: string, root = dir) {
    this.dir = dir;
    this.root = root;
  }

  /**
   * Where an environment keeps its state. The state from before the project had environments stays where it is: it
   * serves any of them until one has been applied to it, and from then on only that one.
   */
  of(environment: string): StateFolder {
    const own = this.#inner(environment);
    if (own.isInUse) return own;
    // A folder keeps its name when its environment is renamed.
    const owned = [this, ...this.#allInner()].find((folder) => folder.readEnvironment() === environment);
    return owned ?? (this.isInUse && this.readEnvironment() === undefined ? this : own);
  }

  #inner(name: string): StateFolder {
    return new StateFolder(this.path('environments', name), this.dir);
  }

  #allInner(): StateFolder[] {
    const folder = this.path('environments');
    return (existsSync(folder) ? readdirSync(folder) : [])
      .map((name) => this.#inner(name))
      .filter(({ isInUse }) => isInUse);
  }

  /** The environments that have a folder of their own in this one. */
  environments(): string[] {
    return this.#allInner()
      .map((folder) => folder.readEnvironment() ?? basename(folder.dir))
      .sort();
  }

  /** Something has been applied here, or a daemon waits here for that. */
  get isInUse(): boolean {
    return existsSync(this.path('state.json')) || existsSync(this.path('daemon.json'));
  }

  /** The applied environment, which is kept apart from `state.json` since every command needs it. */
  readEnvironment(): string | undefined {
    return readTextIfPresent(this.path('environment'))?.trim() || undefined;
  }

  path(...names: string[]): string {
    return join(this.dir, ...names);
  }

  get database(): string {
    return this.path('orgloop.db');
  }

  /** What a background daemon prints. */
  get daemonLog(): string {
    return this.path('daemon.log');
  }

  /** Makes the folder, private to the user and ignored by git. */
  create(): void {
    if (this.root !== this.dir) new StateFolder(this.root).create();
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    // OrgLoop 0.7.9 or git may have made it, open to all. A folder of another name is the operator's to set up.
    if (basename(this.dir) === '.orgloop' && statSync(this.dir).uid === process.getuid?.()) chmodSync(this.dir, 0o700);
    if (readTextIfPresent(this.path('.gitignore')) === undefined) writeFileSync(this.path('.gitignore'), '*\n');
  }

  readState(): AppliedState | undefined {
    return readStateFile(this.path('state.json'));
  }

  async writeState(state: AppliedState): Promise<void> {
    const { environment } = state.graph.settings;
    if (environment !== this.readEnvironment())
      await writeAtomically(this.path('environment'), `${environment ?? ''}\n`);
    await writeAtomically(this.path('state.json'), `${stringifyJson(state)}\n`);
  }

  /** A copy of the audit trail, from which a restore takes what a damaged or lost database can no longer tell. */
  appendAuditEntry(entry: AuditEntry): Promise<void> {
    // The line break comes first, so that an entry never continues a line that was cut short.
    return appendFile(this.path('audit.jsonl'), `\n${stringifyJson(entry)}`, { mode: 0o600 });
  }

  /** A line that a crash or a full disk has cut short is passed over. */
  readAuditEntries(): AuditEntry[] {
    const lines = (readTextIfPresent(this.path('audit.jsonl'), largestFileBytes()) ?? '').split('\n');
    return lines.flatMap((line) => {
      try {
        return JSON.parse(line) as AuditEntry;
      } catch {
        return [];
      }
    });
  }

  readDaemon(): DaemonRecord | undefined {
    const text = readTextIfPresent(this.path('daemon.json'));
    if (text === undefined) return undefined;
    const { path, ...record } = JSON.parse(text) as DaemonRecord & { path?: string };
    // A copy of a project must not steer the original's daemon.
    return path !== undefined && isCopy(this.path('daemon.json'), path) ? undefined : record;
  }

  writeDaemon(record: DaemonRecord): Promise<void> {
    const path = this.path('daemon.json');
    return writeAtomically(path, `${stringifyJson({ ...record, path }, 2)}\n`);
  }

  removeDaemon(): void {
    rmSync(this.path('daemon.json'), { force: true });
  }

  /** The key of the variables' fingerprints: a copy of the store's, for planning while the daemon is stopped. */
  readFingerprintKey(): string | undefined {
    return readTextIfPresent(this.path('fingerprint.key'));
  }

  writeFingerprintKey(key: string): Promise<void> {
    return writeAtomically(this.path('fingerprint.key'), key);
  }
}

/** Not just another path: a link or a mount may lead to the same file. */
function isCopy(file: string, original: string): boolean {
  if (file === original) return false;
  const [here, there] = [file, original].map((path) => existsSync(path) && statSync(path));
  return Boolean(here && there && (here.ino !== there.ino || here.dev !== there.dev));
}

export function readStateFile(path: string): AppliedState | undefined {
  const text = readTextIfPresent(path, largestFileBytes());
  if (text === undefined) return undefined;
  const unreadable = (why: string): UserError =>
    new UserError('bad-state', `${path} ${why}`, 'The daemon writes this file anew from its database when it starts.');
  if (/^\s*\[/.test(text)) throw unreadable('is no state file');
  let state: unknown;
  try {
    state = parseLargeJson(text, path);
  } catch (error) {
    throw error instanceof SyntaxError ? unreadable('is not valid JSON') : error;
  }
  if (!isObject(state) || !isObject(state.graph) || !isObject(state.graph.nodes)) throw unreadable('is no state file');
  if (state.format_version !== 1) {
    throw new UserError('newer-state', `${path} has format ${state.format_version}`, 'Upgrade orgloop to read it.');
  }
  const { graph } = state as unknown as AppliedState;
  if (!isObject(graph.settings) || !isObject(graph.files) || !allNodes(graph).every(looksLikeNode))
    throw unreadable('is damaged');
  return state as unknown as AppliedState;
}

function looksLikeNode(spec: unknown): boolean {
  if (!isObject(spec) || typeof spec.name !== 'string') return false;
  if (spec.kind !== 'route') return typeof spec.plugin === 'string';
  return isObject(spec.when) && Array.isArray(spec.when.source) && isObject(spec.then);
}
