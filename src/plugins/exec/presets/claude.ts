import { isObject, type JsonObject, objectOf, stringifyJson, textOf } from '../../../base/json';
import type { Outage, RunOutcome } from '../../../graph/run';
import type { McpServer } from '../../../sdk/actor';
import { blocksOf, recordOf, textIn } from '../../../sdk/agents/tool-calls';
import { outageOf } from './outage';
import { type Launch, numberOf, OutputReader, type Preset } from './preset';

const PERMISSIONS: Record<Launch['access'], string[]> = {
  read: ['--permission-mode', 'dontAsk'],
  write: ['--allowedTools', 'Bash', '--permission-mode', 'acceptEdits'],
  full: ['--permission-mode', 'bypassPermissions'],
};

/** Claude Code's own names for an API error, where they say more than the HTTP status. */
const OUTAGES: Record<string, Outage> = {
  authentication_failed: 'authentication',
  billing_error: 'billing',
  rate_limit: 'rate_limit',
  overloaded: 'overloaded',
};

const LIMITS: Record<string, RunOutcome> = {
  error_max_turns: { code: 'max_turns' },
  error_max_budget_usd: { code: 'max_budget' },
};

export const claude: Preset = {
  harness: 'claude-code',

  async start({ access, denied, isFork, resume, maxCostUsd, tools, extraArgs }) {
    const args = ['-p', '--output-format', 'stream-json', '--verbose'];
    const paths = [`${rulePath(denied.envFiles)}*`, `${rulePath(denied.stateDir)}/**`];
    args.push('--disallowedTools', ...paths.flatMap((path) => [`Read(${path})`, `Edit(${path})`]));
    if (tools) args.push('--mcp-config', mcpConfigOf(tools), '--allowedTools', 'mcp__orgloop');
    args.push(...PERMISSIONS[access]);
    if (isFork) args.push('--setting-sources', 'user', '--strict-mcp-config');
    if (resume) args.push('--resume', resume.id);
    args.push(...extraArgs);
    // The last of two bounds counts, so this one comes last, and only if it is the lower.
    if (maxCostUsd !== undefined && maxCostUsd < budgetIn(extraArgs)) args.push('--max-budget-usd', `${maxCostUsd}`);
    return { args };
  },

  createReader: (launch, transcribe) => new ClaudeReader(launch, transcribe),

  async findLogin({ ask }) {
    const { stdout, summary } = await ask(['auth', 'status']);
    const status = recordOf(stdout);
    if (!status) throw new Error(`"auth status" ${summary}`);
    if (!status.loggedIn) return undefined;
    return { detail: textOf(status.apiKeySource ?? status.authMethod), identity: textOf(status.email) || undefined };
  },
  howToLogIn:
    'Put ANTHROPIC_API_KEY in .env and run "orgloop env reload", or run "claude auth login" as the user that runs the daemon.',
};

/** Claude Code fills in `${NAME}` from its own variables. */
function mcpConfigOf({ command, args, env }: McpServer): string {
  const references = Object.fromEntries(Object.keys(env).map((name) => [name, `\${${name}}`]));
  return JSON.stringify({ mcpServers: { orgloop: { command, args, env: references } } });
}

/** In a rule, an absolute path begins with two slashes, and is a pattern as in `.gitignore`. */
function rulePath(path: string): string {
  return `/${path.replace(/[\\*?[\]]/g, '\\$&')}`;
}

function budgetIn(args: string[]): number {
  return Number(/--max-budget-usd[= ](\S+)/.exec(args.join(' '))?.[1] ?? Number.POSITIVE_INFINITY);
}

class ClaudeReader extends OutputReader {
  #apiError = '';
  #lastMessageId: unknown;
  /** The tokens so far are those of single messages, which the first result replaces with exact figures. */
  #hasResult = false;

  read(record: JsonObject): void {
    this.calls.addFromClaude(record);
    if (record.type === 'system') this.#readNotice(record);
    else if (record.type === 'assistant') this.#readReply(record);
    else if (record.type === 'user') this.#readToolResults(record);
    else if (record.type === 'result') this.#readResult(record);
  }

  #readNotice({ subtype, session_id, model, tool_use_id, error, error_status }: JsonObject): void {
    if (subtype === 'init') {
      this.session = { ...this.launch.resume, id: textOf(session_id) };
      this.model = textOf(model);
      this.isWorking = true;
    } else if (subtype === 'permission_denied') {
      this.calls.deny(tool_use_id);
    } else if (subtype === 'api_retry') {
      const outage = OUTAGES[textOf(error)] ?? outageOf(numberOf(error_status), '') ?? 'unreachable';
      this.waitingOut = { outage, message: `API error: ${textOf(error)}` };
      this.transcribe({ kind: 'stderr', text: this.waitingOut.message });
    }
  }

  #readReply({ message, error }: JsonObject): void {
    this.#apiError = textOf(error);
    if (error) return;
    this.waitingOut = undefined;
    for (const block of blocksOf(message)) {
      if (block.type === 'text') this.say(textOf(block.text));
      if (block.type !== 'tool_use') continue;
      this.transcribe({ kind: 'tool_call', tool: textOf(block.name), text: stringifyJson(block.input ?? {}) });
    }
    // Each block of a message is printed on its own, with the whole message's usage.
    const { id, usage } = objectOf(message);
    if (id !== this.#lastMessageId && !this.#hasResult && isObject(usage)) this.#addUsage(usage);
    this.#lastMessageId = id;
  }

  #readToolResults({ message }: JsonObject): void {
    for (const { type, content, is_error } of blocksOf(message)) {
      if (type === 'tool_result') this.transcribe({ kind: 'tool_result', text: textIn(content), failed: !!is_error });
    }
  }

  #readResult(result: JsonObject): void {
    const { permission_denials, errors, subtype, api_error_status } = result;
    for (const denial of [permission_denials].flat().filter(isObject)) this.calls.deny(denial.tool_use_id);
    this.isWorking = false;
    this.#readCost(result);
    this.turns = (this.turns ?? 0) + numberOf(result.num_turns);
    this.answer = textOf(result.result) || this.answer;

    // Even the subtype "success" can come with `is_error`.
    this.failure = undefined;
    if (!result.is_error) return;
    const message = [errors ?? result.result ?? subtype].flat().map(textOf).join('; ');
    const limit = LIMITS[textOf(subtype)];
    const isApiError = this.#apiError !== '' || Boolean(api_error_status);
    const outage = OUTAGES[this.#apiError] ?? outageOf(numberOf(api_error_status), message);
    if (limit) this.failure = { outcome: limit, message };
    else this.fail(message, isApiError ? outage : undefined);
  }

  /** `total_cost_usd` is the whole session's. Only newer releases also say what was added since the last result. */
  #readCost({ total_cost_usd, model_usage_since_last_result: added, usage }: JsonObject): void {
    if (!this.#hasResult) this.tokens = undefined;
    this.#hasResult = true;
    this.usage = usage;
    if (isObject(added)) {
      this.addCost(0);
      for (const model of Object.values(added).filter(isObject)) {
        this.addCost(model.costUSD);
        this.addTokens({
          input: model.inputTokens,
          output: model.outputTokens,
          cacheRead: model.cacheReadInputTokens,
          cacheWrite: model.cacheCreationInputTokens,
        });
      }
    } else {
      this.addCost(Math.max(0, numberOf(total_cost_usd) - (this.session?.totalCostUsd ?? 0)));
      this.#addUsage(objectOf(usage));
    }
    if (this.session) this.session.totalCostUsd = numberOf(total_cost_usd);
  }

  #addUsage(usage: JsonObject): void {
    this.addTokens({
      input: usage.input_tokens,
      output: usage.output_tokens,
      cacheRead: usage.cache_read_input_tokens,
      cacheWrite: usage.cache_creation_input_tokens,
    });
  }
}
