import { relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { readPath } from '../../../base/dot-path';
import { type JsonObject, objectOf, stringifyJson, textOf } from '../../../base/json';
import { recordOf } from '../../../sdk/agents/tool-calls';
import { outageOf } from './outage';
import { type Launch, numberOf, OutputReader, type Preset } from './preset';

/** Of the patterns that match, the last counts. */
type Rules = Record<string, 'allow' | 'ask' | 'deny'>;

const READING_COMMANDS: Rules = {
  '*': 'deny',
  'git status*': 'allow',
  'git diff*': 'allow',
  'git log*': 'allow',
  'git show*': 'allow',
  '*>*': 'deny',
  '*--output*': 'deny',
};

/** Nobody is there to ask, so OpenCode answers "no" and ends the run. */
const REFUSED_ON_ASKING = /^The user rejected permission/;
const REFUSED_BY_RULE = /^The user has specified a rule/;

export const opencode: Preset = {
  harness: 'opencode',

  async start(launch) {
    const { resume, extraArgs, isFork } = launch;
    return {
      args: ['run', '--format', 'json', ...(resume ? ['--session', resume.id] : []), ...extraArgs],
      env: {
        OPENCODE_PERMISSION: JSON.stringify(permissionsOf(launch)),
        OPENCODE_CONFIG_CONTENT: configOf(launch),
        ...(isFork && { OPENCODE_DISABLE_PROJECT_CONFIG: '1' }),
      },
    };
  },

  createReader: (launch, transcribe) => new OpenCodeReader(launch, transcribe),

  // Runs that start together both set up its database, so one may find it locked, or fail to create a table that exists.
  busyError: /database is locked|Failed query:/,

  async findLogin({ ask }) {
    const { ok, summary, stdout, stderr } = await ask(['auth', 'list']);
    if (!ok) throw new Error(`"auth list" ${summary}`);
    const providers = stripVTControlCharacters(stdout + stderr).match(/(?<=● +)\S.*/g);
    return providers ? { detail: providers.join(', ') } : undefined;
  },
  howToLogIn:
    'Put a key such as ANTHROPIC_API_KEY in .env and run "orgloop env reload", or run "opencode auth login" as the user that runs the daemon.',
};

/** Adds `orgloop mcp` to the settings that the variable already holds. OpenCode gives it all of its own variables. */
function configOf({ env, tools }: Launch): string | undefined {
  const given = env.OPENCODE_CONFIG_CONTENT;
  const config = given ? recordOf(given) : {};
  // Settings with comments in them cannot be added to, and must not be lost.
  if (!tools || !config) return given;
  const orgloop = { type: 'local', command: [tools.command, ...tools.args] };
  return stringifyJson({ ...config, mcp: { ...objectOf(config.mcp), orgloop } });
}

function permissionsOf({ access, denied, cwd }: Launch): Record<string, Rules> {
  const files: Rules = {};
  const commands: Rules = {};
  // OpenCode matches a path as it is spelled, which may be from the root or from the working folder.
  for (const path of [denied.envFiles, denied.stateDir]) {
    files[`*${path.slice(1)}*`] = files[`${relative(cwd, path)}*`] = 'deny';
    commands[`*${path}*`] = commands[`* ${relative(cwd, path)}*`] = 'deny';
  }
  return {
    read: files,
    // With "deny", the tools that edit would be hidden, and a run that needed them would pass for a success.
    edit: { '*': access === 'read' ? 'ask' : 'allow', ...files },
    bash: { ...(access === 'read' ? READING_COMMANDS : { '*': 'allow' }), ...commands },
    webfetch: { '*': access === 'read' ? 'deny' : 'allow' },
    external_directory: { '*': access === 'full' ? 'allow' : 'deny', [`${denied.stateDir}/*`]: 'deny' },
  };
}

class OpenCodeReader extends OutputReader {
  read({ type, sessionID, part, error }: JsonObject): void {
    if (sessionID) this.session ??= { id: textOf(sessionID) };
    if (type === 'text') this.say(textOf(objectOf(part).text));
    else if (type === 'tool_use') this.#readCall(objectOf(part));
    else if (type === 'step_start') this.isWorking = true;
    else if (type === 'step_finish') this.#readStep(objectOf(part));
    else if (type === 'error') this.#readError(objectOf(error));
  }

  #readCall({ callID, tool, state }: JsonObject): void {
    const { status, input = {}, output, error } = objectOf(state);
    // Routes can then name a tool in one way, such as `tool.Bash`, for every agent.
    const name = textOf(tool).replace(/^(bash|read|write|edit|glob|grep|task)$/, capitalised);
    const failed = status === 'error';
    this.calls.add({ id: callID, name, input, failed });
    this.transcribe({ kind: 'tool_call', tool: name, text: stringifyJson(input) });
    this.transcribe({ kind: 'tool_result', text: textOf(error ?? output), failed });

    const endsRun = REFUSED_ON_ASKING.test(textOf(error));
    if (endsRun || REFUSED_BY_RULE.test(textOf(error))) this.calls.deny(callID);
    if (endsRun) this.failure = { outcome: { code: 'permission_denied' }, message: `${name} was denied` };
  }

  #readStep({ tokens, cost, reason }: JsonObject): void {
    // Nothing marks a run's end, but a step that called tools is never the last.
    this.isWorking = reason === 'tool-calls';
    const { input, output, reasoning, cache } = objectOf(tokens);
    const { read, write } = objectOf(cache);
    this.addTokens({ input, output: numberOf(output) + numberOf(reasoning), cacheRead: read, cacheWrite: write });
    this.addCost(cost);
    this.turns = (this.turns ?? 0) + 1;
  }

  #readError({ name, data }: JsonObject): void {
    const { message = name, statusCode } = objectOf(data);
    this.fail(textOf(message), outageOf(name === 'ProviderAuthError' ? 401 : numberOf(statusCode), textOf(message)));
  }

  /** A run does not print its model. */
  override async finish(): Promise<void> {
    if (!this.session || !this.tokens) return;
    const { stdout } = await this.launch.ask(['export', this.session.id]);
    this.model = textOf(readPath(recordOf(stdout), ['info', 'model', 'id'])) || undefined;
  }
}

function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
