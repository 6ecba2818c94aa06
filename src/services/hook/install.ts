// Edits a coding agent's settings, in which everything but our own hooks stays as it was.

import { existsSync, mkdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { messageOf, UserError } from '../../base/errors';
import { writeAtomically } from '../../base/files';
import { isObject, type JsonObject, parseJson, stringifyJson, textOf } from '../../base/json';
import { nodesOf } from '../../graph/graph';
import { findProgram } from '../../sdk/process/run';
import type { Host } from '../host';
import { compileHere } from '../project/compile';
import { findEnvironment } from '../project/environments';
import { findProject } from '../project/place';
import { AGENTS, type AgentName } from './agents';
import { hooksSkippedByCodex } from './codex-trust';

export interface HookTarget {
  agent: AgentName;
  /** A folder that the agent works in, whose own settings are edited instead of the user's. */
  dir?: string;
}

export interface HookEdit {
  agent: AgentName;
  file: string;
  changed: boolean;
  /** The agent's hook events that now run `command`; none after an uninstall. */
  events: string[];
  command?: string;
}

export interface InstalledHook {
  file: string;
  /** What keeps some of the agent's events from arriving. */
  fault?: { code: 'untrusted' | 'outdated'; events: string[] };
}

/** `claude -p` exits as soon as it has started this event's hook, which ends with it unless it is detached. */
const NOT_WAITED_FOR = 'StopFailure';

interface Group extends JsonObject {
  hooks: JsonObject[];
}

export async function installHook(
  host: Host,
  { source, sessions, ...target }: HookTarget & { source?: string; sessions: boolean },
): Promise<HookEdit> {
  const { command: verb, turnEvents, sessionEvents } = AGENTS[target.agent];
  const { state } = findProject(host);
  const words = [...launcher(host), 'hook', verb, '--config', projectOf(host)];
  if (host.environment !== undefined) words.push('--environment', host.environment);
  words.push('--source', await sourceFor(host, target.agent, source));
  const prefix = host.env.ORGLOOP_STATE_DIR ? `ORGLOOP_STATE_DIR=${quoted(state.root)} ` : '';
  const line = words.map(quoted).join(' ');
  const command = prefix + line;
  // Without `setsid`, as on macOS, job control gives the command a process group of its own.
  const detached = findProgram('setsid', host.env) ? `${prefix}setsid -f ${line}` : `set -m; ${command} <&0 &`;
  const hooks: Record<string, JsonObject> = {};
  for (const event of [...turnEvents, ...(sessions ? sessionEvents : [])]) {
    // Codex warns at every start about a longer limit for the end of a session.
    const timeout = target.agent === 'codex' && event === 'SessionEnd' ? 3 : 10;
    hooks[event] = { type: 'command', command: event === NOT_WAITED_FOR ? detached : command, timeout };
  }
  return { ...(await editSettings(host, target, hooks)), command };
}

export function uninstallHook(host: Host, target: HookTarget): Promise<HookEdit> {
  return editSettings(host, target, {});
}

/** This project's hook, in the user's settings or in those of the project's own folder. */
export async function findInstalledHook(host: Host, agent: AgentName): Promise<InstalledHook | undefined> {
  const isOurs = ownHooks(host, agent);
  const files = [undefined, projectOf(host)].map((dir) => settingsFile(host, { agent, dir }));
  for (const file of files.filter(existsSync)) {
    const [, hooks] = readSettings(readFileSync(file, 'utf8'), file);
    const commandFor = (event: string): unknown => hooks[event]?.flatMap((group) => group.hooks).find(isOurs)?.command;
    if (!Object.keys(hooks).some(commandFor)) continue;

    const { turnEvents, sessionEvents } = AGENTS[agent];
    const expected = [...turnEvents, ...(sessionEvents.some(commandFor) ? sessionEvents : [])];
    const isHeard = (event: string): boolean =>
      event === NOT_WAITED_FOR ? /\bsetsid |&$/.test(textOf(commandFor(event))) : commandFor(event) !== undefined;
    const unheard = expected.filter((event) => !isHeard(event));
    if (unheard.length > 0) return { file, fault: { code: 'outdated', events: unheard } };

    const skipped = agent === 'codex' ? (await hooksSkippedByCodex(host, projectOf(host))).filter(isOurs) : [];
    const events = expected.filter((event) =>
      skipped.some(({ eventName }) => event.toLowerCase() === textOf(eventName).toLowerCase()),
    );
    return events.length > 0 ? { file, fault: { code: 'untrusted', events } } : { file };
  }
  return undefined;
}

async function sourceFor(host: Host, agent: AgentName, named: string | undefined): Promise<string> {
  const sources = nodesOf((await compileHere(host)).graph, 'source');
  const using = (plugin: string): string[] => sources.filter((each) => each.plugin === plugin).map(({ name }) => name);
  const own = using(agent);
  const general = using('coding-agent');
  if (named !== undefined && [...own, ...general].includes(named)) return named;
  const choices = own.length > 0 ? own : general;
  if (named === undefined && choices.length === 1) return choices[0] as string;
  if (choices.length > 0) {
    const problem =
      named === undefined ? `Several sources take events from ${agent}` : `"${named}" is no ${agent} source`;
    throw new UserError('usage', problem, `Give --source one of ${choices.join(', ')}.`);
  }
  const help = `Add one with "orgloop add source ${agent} --connector ${agent}".`;
  throw new UserError('no-source', `The project has no ${agent} source`, help);
}

function projectOf(host: Host): string {
  return findProject(host).dir;
}

/**
 * The command that a hook runs. Plain `orgloop` survives an upgrade of Node, so it is used if it leads to this
 * installation.
 */
function launcher({ env, installDir }: Host): string[] {
  const own = realpathSync(join(installDir, 'bin/run.js'));
  const onPath = findProgram('orgloop', env);
  const isGlobal = onPath !== undefined && realpathSync(onPath) === own && !onPath.includes('node_modules');
  return isGlobal ? ['orgloop'] : [process.execPath, own];
}

function quoted(word: string): string {
  return /^[\w./:@=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function settingsFile({ env, cwd }: Host, { agent, dir }: HookTarget): string {
  const { folder, folderVariable, userFile, projectFile } = AGENTS[agent];
  if (dir !== undefined && !existsSync(resolve(cwd, dir))) throw new UserError('usage', `${dir} does not exist`);
  const path =
    dir === undefined
      ? join(env[folderVariable] || join(env.HOME || homedir(), folder), userFile)
      : resolve(cwd, dir, folder, projectFile);
  // It is often a link into a repository of dotfiles.
  return existsSync(path) ? realpathSync(path) : path;
}

/** `wanted` holds our hooks by their events. */
async function editSettings(host: Host, target: HookTarget, wanted: Record<string, JsonObject>): Promise<HookEdit> {
  const { agent } = target;
  const events = Object.keys(wanted);
  const file = settingsFile(host, target);
  const before = existsSync(file) ? readFileSync(file, 'utf8') : '';
  const [settings, hooks] = readSettings(before, file);
  const unedited = stringifyJson(hooks);

  const isOurs = ownHooks(host, agent);
  for (const event of new Set([...Object.keys(hooks), ...events])) {
    const groups = hooks[event] ?? [];
    const found = groups.flatMap((group) => group.hooks).filter(isOurs);
    const kept = events.includes(event) ? found[0] : undefined;
    if (kept) kept.command = wanted[event]?.command;
    const left = groups.flatMap((group) => {
      const others = group.hooks.filter((hook) => hook === kept || !found.includes(hook));
      return others.length === 0 && group.hooks.length > 0 ? [] : [{ ...group, hooks: others }];
    });
    if (events.includes(event) && !kept) left.push({ hooks: [{ ...wanted[event] }] });
    if (left.length === 0 && found.length > 0) delete hooks[event];
    else hooks[event] = left;
  }

  const changed = stringifyJson(hooks) !== unedited;
  if (changed) {
    mkdirSync(dirname(file), { recursive: true });
    await writeAtomically(
      file,
      formattedLike(before, { ...settings, hooks }),
      before ? statSync(file).mode : undefined,
    );
  }
  return { agent, file, changed, events };
}

/** Ours are this project's, and the bare command that OrgLoop 0.7.9 installed. Other projects and environments keep theirs. */
function ownHooks(host: Host, agent: AgentName): (hook: JsonObject) => boolean {
  const verb = `hook ${AGENTS[agent].command}`;
  const ours = `${verb} --config ${quoted(projectOf(host))} `;
  const { state } = findEnvironment(host);
  return ({ command: line }) => {
    if (typeof line !== 'string') return false;
    if (line.includes(`${ours}--environment `)) return line.includes(`${ours}--environment ${host.environment} `);
    // A hook that names no environment reports to the one that has kept the project's first state.
    return state.dir === state.root && (line.includes(ours) || line.trim() === `orgloop ${verb}`);
  };
}

function readSettings(text: string, file: string): [JsonObject, Record<string, Group[]>] {
  const refusal = (why: string): UserError => new UserError('bad-settings', `${file} ${why}`, 'It was left as it is.');
  let settings: unknown;
  try {
    settings = parseJson(text.trim() || '{}');
  } catch (error) {
    throw refusal(`is not valid JSON: ${messageOf(error)}`);
  }
  const isGroup = (group: unknown): boolean =>
    isObject(group) && Array.isArray(group.hooks) && group.hooks.every(isObject);
  const hooks = isObject(settings) && (settings.hooks ?? {});
  if (isObject(hooks) && Object.values(hooks).every((groups) => Array.isArray(groups) && groups.every(isGroup))) {
    return [settings as JsonObject, hooks as Record<string, Group[]>];
  }
  throw refusal('does not have the form {"hooks": {"Stop": [{"hooks": [...]}]}}');
}

/** With the indentation and line ends that the file had. */
function formattedLike(before: string, settings: JsonObject): string {
  const indent = /^[ \t]+/m.exec(before)?.[0] ?? '  ';
  const text = `${stringifyJson(settings, 1)}\n`.replace(/^ +/gm, (spaces) => indent.repeat(spaces.length));
  return before.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
}
