import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isObject, type JsonObject, objectOf, stringifyJson, textOf } from '../../../base/json';
import { oneLine } from '../../../base/text';
import type { McpServer } from '../../../sdk/actor';
import { codexItemCall, codexTurnCalls } from '../../../sdk/agents/codex-calls';
import { readLastTurnRecords } from '../../../sdk/agents/last-turn';
import type { Environment } from '../../../sdk/plugin';
import { codexPermissions } from './codex-permissions';
import { outageOf } from './outage';
import { numberOf, OutputReader, type Preset } from './preset';

export const codex: Preset = {
  harness: 'codex',

  async start(launch) {
    const { env, resume, tools, extraArgs } = launch;
    const args = ['exec', '--json', ...(await codexPermissions(launch))];
    if (tools) args.push('-c', `mcp_servers.orgloop=${mcpSettingsOf(tools)}`);
    // Codex refuses a flag that is given twice.
    if (!extraArgs.includes('--skip-git-repo-check')) args.push('--skip-git-repo-check');
    // Codex reads neither of the variables that OpenAI's other tools do.
    if (env.OPENAI_BASE_URL) args.push('-c', `openai_base_url=${JSON.stringify(env.OPENAI_BASE_URL)}`);
    const key = keyVariableIn(env);
    args.push(...extraArgs, ...(resume ? ['resume', resume.id] : []), '-');
    return { args, env: key && { CODEX_API_KEY: env[key] } };
  },

  createReader: (launch, transcribe) => new CodexReader(launch, transcribe),

  async findLogin({ env, ask }) {
    const key = keyVariableIn(env);
    if (key) return { detail: key };
    const { ok, stderr } = await ask(['login', 'status']);
    return ok ? { detail: oneLine(stderr.trim().split('\n').at(-1) ?? '') } : undefined;
  },
  howToLogIn:
    'Put CODEX_API_KEY in .env and run "orgloop env reload", or run "codex login" as the user that runs the daemon.',
};

/** Codex starts the server outside its sandbox, in which nothing can connect, and gives it only the variables named. */
function mcpSettingsOf({ command, args, env }: McpServer): string {
  const settings = {
    command,
    args,
    env_vars: Object.keys(env),
    default_tools_approval_mode: 'approve',
    // Otherwise Codex asks its model before the server is ready, and so without its tools.
    required: true,
    startup_timeout_sec: 60,
  };
  return `{${Object.entries(settings).map(([name, value]) => `${name}=${JSON.stringify(value)}`)}}`;
}

function codexHome(env: Environment): string {
  return env.CODEX_HOME || join(env.HOME ?? homedir(), '.codex');
}

/** `OPENAI_API_KEY` may be there for something else, so it does not replace a login. */
function keyVariableIn(env: Environment): 'CODEX_API_KEY' | 'OPENAI_API_KEY' | undefined {
  if (env.CODEX_API_KEY) return 'CODEX_API_KEY';
  return env.OPENAI_API_KEY && !existsSync(join(codexHome(env), 'auth.json')) ? 'OPENAI_API_KEY' : undefined;
}

class CodexReader extends OutputReader {
  #hasStartedTurn = false;

  read({ type, thread_id, item, message, error, usage }: JsonObject): void {
    if (type === 'thread.started') this.session = { id: textOf(thread_id) };
    else if (type === 'turn.started') this.#startTurn();
    else if (type === 'item.started' || type === 'item.completed') this.#readItem(objectOf(item), type);
    else if (type === 'error' || type === 'turn.failed') this.#readError(textOf(message ?? objectOf(error).message));
    else if (type === 'turn.completed') {
      // It also reports the errors that it recovers from.
      this.failure = undefined;
      this.isWorking = false;
      this.usage = usage;
    }
  }

  #startTurn(): void {
    this.#hasStartedTurn = true;
    this.isWorking = true;
  }

  #readItem(item: JsonObject, stage: 'item.started' | 'item.completed'): void {
    // An item of the type "error" is only a warning.
    if (item.type === 'error') return;
    this.waitingOut = undefined;
    const call = codexItemCall(item);
    if (stage === 'item.started') {
      if (call) this.transcribe({ kind: 'tool_call', tool: call.name, text: stringifyJson(call.input) });
    } else if (call) {
      this.calls.add(call);
      this.transcribe({
        kind: 'tool_result',
        text: textOf(item.aggregated_output ?? item.result),
        failed: call.failed,
      });
    } else if (item.type === 'agent_message') {
      this.say(textOf(item.text));
    }
  }

  #readError(message: string): void {
    const isOverloaded = /high demand|at capacity|overloaded/i.test(message);
    const outage = outageOf(numberOf(/status:? (\d{3})\b/.exec(message)?.[1] ?? (isOverloaded && 503)), message);
    this.transcribe({ kind: 'stderr', text: message });
    this.waitingOut = outage && { outage, message };
    this.fail(message, outage);
  }

  /**
   * Codex prints neither its model nor the calls that its sandbox refused. It prints tokens only if the turn is
   * completed, and then those of the whole session. Its own record of the session has all three.
   */
  override async finish(): Promise<void> {
    const records = await this.#recordedTurn();
    if (records.length > 0) this.calls = codexTurnCalls(records);
    for (const { type, payload } of records) {
      const { model, usage } = objectOf(payload);
      if (type === 'turn_context') this.model = textOf(model);
      if (type === 'token_usage_record') this.#addUsage(objectOf(usage));
    }
    if (!this.tokens && isObject(this.usage)) this.#addUsage(this.usage);
  }

  async #recordedTurn(): Promise<JsonObject[]> {
    // Without a turn of this run's own, the last one would be an earlier run's.
    if (!this.session || !this.#hasStartedTurn) return [];
    const folder = join(codexHome(this.launch.env), 'sessions');
    const ending = `-${this.session.id}.jsonl`;
    const file = (await readdir(folder, { recursive: true }).catch(() => [])).find((name) => name.endsWith(ending));
    return file ? readLastTurnRecords(join(folder, file)) : [];
  }

  #addUsage(usage: JsonObject): void {
    const cacheRead = numberOf(usage.cached_input_tokens);
    const cacheWrite = numberOf(usage.cache_write_input_tokens);
    const input = numberOf(usage.input_tokens) - cacheRead - cacheWrite;
    this.addTokens({ input, output: usage.output_tokens, cacheRead, cacheWrite });
  }
}
