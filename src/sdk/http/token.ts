// A credential that is either written in the config or printed by `token_command`.
import { messageOf } from '../../base/errors';
import { isObject } from '../../base/json';
import { parseDuration } from '../../base/units';
import type { TokenConfig } from '../../generated/token';
import type { PluginContext } from '../plugin';
import type { Problem } from '../schema';

export interface Token {
  /** Throws when the command fails. */
  get(): Promise<string>;
  /** Calls `send` with the token, and once more with a fresh one if `refused` says so (default: status 401). */
  use<Reply extends { status: number }>(
    send: (token: string) => Promise<Reply>,
    refused?: (reply: Reply) => boolean,
  ): Promise<Reply>;
}

/** `token_command` failed, or printed no token. */
export class TokenError extends Error {}

interface Issued {
  value: string;
  renewAt: number;
}

const RENEW_EARLY_MS = 60_000;

/** For a definition's `check`. `key` is the plugin's own key for a fixed token. */
export function checkToken<Config extends TokenConfig>(
  config: Config,
  key: keyof Config & string,
  { required = true } = {},
): Problem[] {
  const fixed = config[key] !== undefined;
  const command = config.token_command !== undefined;
  if (fixed && command) return [{ path: ['token_command'], message: `Give "${key}" or "token_command", not both` }];
  if (!command && config.token_ttl !== undefined) {
    return [{ path: ['token_ttl'], message: '"token_ttl" does nothing without "token_command"' }];
  }
  return required && !fixed && !command ? [{ path: [], message: `"${key}" or "token_command" is required` }] : [];
}

/** With neither a fixed token nor a command, the token is the empty string. */
export function createToken(fixed: string | undefined, config: TokenConfig, context: PluginContext): Token {
  const command = config.token_command;
  if (command === undefined) return { get: async () => fixed ?? '', use: (send) => send(fixed ?? '') };

  const ttlMs = config.token_ttl === undefined ? Number.POSITIVE_INFINITY : parseDuration(config.token_ttl);
  let current: Issued | undefined;
  let running: Promise<Issued> | undefined;

  const obtain = async (): Promise<Issued> => {
    if (current && context.clock.now() < current.renewAt) return current;
    running ??= issue(command, ttlMs, context)
      .then((issued) => (current = issued))
      .finally(() => (running = undefined));
    return running;
  };

  // The command runs now, so that a failure is reported at the start and not at the first wake.
  context.whenLive?.(() => void obtain().catch((error) => context.warn(messageOf(error))));

  return {
    get: async () => (await obtain()).value,
    async use(send, refused = ({ status }) => status === 401) {
      const first = await obtain();
      const reply = await send(first.value);
      if (!refused(reply)) return reply;
      // Another caller that was refused at the same time may have renewed it already.
      if (current === first) current = undefined;
      const second = await obtain();
      return second.value === first.value ? reply : send(second.value);
    },
  };
}

async function issue(command: string | string[], ttlMs: number, context: PluginContext): Promise<Issued> {
  const { runSecretCommand } = await import('../process/secret-command');
  const result = await runSecretCommand(command, context);
  if (result.failure !== undefined) throw new TokenError(`token_command ${result.failure}`);
  const { token, expires_at, expires_in } = readOutput(result.output.trim());
  if (typeof token !== 'string' || !/^(Bearer )?[!-~]+$/.test(token))
    throw new TokenError('token_command must print one token, or JSON with a "token" key, and nothing else');
  context.conceal(token);

  const now = context.clock.now();
  let lifeMs = ttlMs;
  if (expires_at != null) {
    lifeMs = (typeof expires_at === 'number' ? expires_at * 1000 : Date.parse(String(expires_at))) - now;
  } else if (expires_in != null) lifeMs = Number(expires_in) * 1000;
  if (Number.isNaN(lifeMs))
    throw new TokenError('token_command printed an expiry that is not a time or a count of seconds');
  return { value: token, renewAt: now + lifeMs - Math.min(RENEW_EARLY_MS, lifeMs / 10) };
}

/** `access_token` is what an OAuth server calls it, so that its reply can be printed as it is. */
function readOutput(text: string): { token?: unknown; expires_at?: unknown; expires_in?: unknown } {
  if (!text.startsWith('{')) return { token: text };
  try {
    const printed: unknown = JSON.parse(text);
    return isObject(printed) ? { token: printed.access_token, ...printed } : {};
  } catch {
    return {}; // The parser's message would quote the token.
  }
}
