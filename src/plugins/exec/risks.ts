// What a change to an `exec` actor gives its program that it did not have.
import { distinct } from '../../base/collections';
import type { ExecConfig } from '../../generated/actor-exec';
import type { ConfigChange, RiskNote } from '../../graph/risk';
import { isLiteralName, referencesIn } from '../../graph/variables';
import { AGENT_VARIABLES } from './variables';

/** The arguments with which Claude Code, Codex and their kin stop asking, or leave their sandbox. */
const UNGUARDED = /--(?:allow-)?dangerously-[\w-]+|--yolo\b|\bbypassPermissions\b|\bdanger-full-access\b/g;

/** Those with which they edit files, or run commands, without asking. */
const PERMISSIVE = /--full-auto\b|\bacceptEdits\b|\bworkspace-write\b/g;
/** Claude Code's list of tools runs up to the next option. A tool may have a rule in brackets, as in `Bash(git push:*)`. */
const ALLOWED_TOOLS = /--allowed-?tools[= ]((?:\([^)]*\)|(?! -).)*)/gi;
const TOOL = /[^\s,"'(]+(?:\([^)]*\))?/g;

const POWERS = {
  write: 'editing files and running commands',
  full: "anything that the daemon's user can do",
};

export function risks(change: ConfigChange<ExecConfig>): RiskNote[] {
  return [
    ...widerAccess(change),
    ...unguardedArguments(change),
    ...newPermissions(change),
    ...inheritedVariables(change),
    ...newSecrets(change),
  ];
}

function widerAccess({ before, after }: ConfigChange<ExecConfig>): RiskNote[] {
  const { access = 'read' } = after;
  if (access === 'read' || access === before?.access || before?.access === 'full') return [];
  const message = `Its agent now has access: ${access}, so an event can talk it into ${POWERS[access]}`;
  return [{ code: 'agent-access', message, identity: access }];
}

function inheritedVariables({ before, after: { preset } }: ConfigChange<ExecConfig>): RiskNote[] {
  if (!preset || preset === before?.preset) return [];
  const groups = AGENT_VARIABLES[preset].map(
    (group) => `${group.if ? `with ${group.if}, ` : ''}${group.names.join(', ')}`,
  );
  const message = `Its agent gets the daemon's variables for proxies and certificates, and ${groups.join('; ')}`;
  return [{ code: 'agent-secret', message, identity: preset }];
}

function unguardedArguments({ before, after }: ConfigChange<ExecConfig>): RiskNote[] {
  const foundIn = (config: ExecConfig | undefined): Set<string> => new Set(commandLineOf(config).match(UNGUARDED));
  const known = foundIn(before);
  return [...foundIn(after)]
    .filter((word) => !known.has(word))
    .map((word) => ({
      code: 'agent-access',
      message: `Its program now runs with ${word}, so whatever an event talks it into is done unchecked`,
      identity: word,
    }));
}

function newPermissions({ before, after }: ConfigChange<ExecConfig>): RiskNote[] {
  const known = permissionsIn(commandLineOf(before));
  return permissionsIn(commandLineOf(after))
    .filter((permission) => !known.includes(permission))
    .map((permission) => ({
      code: 'agent-access',
      message: `Its program now runs with ${permission}, so it does more without asking`,
      identity: permission,
    }));
}

function permissionsIn(commandLine: string): string[] {
  const tools = [...commandLine.matchAll(ALLOWED_TOOLS)].flatMap(([, list = '']) => list.match(TOOL) ?? []);
  return distinct([...(commandLine.match(PERMISSIVE) ?? []), ...tools.map((tool) => `--allowedTools ${tool}`)]);
}

/** The words are joined, since the agent's command line may be one argument of a shell. */
function commandLineOf(config: ExecConfig | undefined): string {
  return [config?.command, config?.args].flat().join(' ');
}

function newSecrets({ before, after, secrets }: ConfigChange<ExecConfig>): RiskNote[] {
  const secretsIn = (value: unknown): string[] =>
    referencesIn(value).flatMap(({ name }) => (secrets.has(name) || isLiteralName(name) ? [name] : []));
  const notes: RiskNote[] = [];
  const known = new Set(secretsIn(before));
  const places = Object.entries(after.env ?? {}).map(([key, value]): [string, unknown] => [`env.${key}`, value]);
  places.push(['command', after.command], ['args', after.args]);
  const hadLiteralAt = (place: string): boolean =>
    secretsIn(place.startsWith('env.') ? before?.env?.[place.slice('env.'.length)] : undefined).some(isLiteralName);
  for (const [place, value] of places) {
    for (const name of secretsIn(value)) {
      // A secret that is written in the YAML gets a new name when it is rotated, which gives the program nothing new.
      if (known.has(name) || (isLiteralName(name) && hadLiteralAt(place))) continue;
      known.add(name);
      const secret = isLiteralName(name) ? 'a secret written in the YAML' : `the secret ${name}`;
      const message = `Its program can now read ${secret}, in config.${place}`;
      notes.push({ code: 'agent-secret', message, identity: [place, `\${${name}}`] });
    }
  }
  return notes;
}
