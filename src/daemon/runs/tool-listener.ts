import { hash, randomBytes } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { bundledFile } from '../../base/bundle';
import { messageOf, UserError } from '../../base/errors';
import { isObject, parseJson } from '../../base/json';
import { LIMITS } from '../../base/limits';
import type { Secrets } from '../../engine/secrets';
import { RUN_TOOL_METHODS, RUN_TOOLS_VARIABLES, type RunTools } from '../../graph/run-tools';
import type { McpServer } from '../../sdk/actor';
import { readBody } from '../listeners/bodies';
import { close, listen, SERVER_TIMEOUTS, sendJson } from '../listeners/http';
import type { ToolUser } from './tools';

/** One run's use of the listener. */
export interface ToolGrant {
  /** Makes the run's token, the first time that it is called. */
  open(): Promise<McpServer>;
  /** From now on the token is refused. */
  revoke(): void;
  /** Call it once nothing more that the run printed will be stored. */
  stopRedacting(): void;
}

/**
 * Answers `orgloop mcp`. It has a loopback port of its own, opened for the first run that needs it. No other listener
 * knows a run's token, so whatever they come to offer, the token cannot reach it.
 */
export class ToolListener {
  readonly #secrets: Secrets;
  readonly #toolsFor: (user: ToolUser) => RunTools;
  /** By the hash of the token, so that the time that a comparison takes tells nothing. */
  readonly #tools = new Map<string, RunTools>();
  readonly #server = createServer(SERVER_TIMEOUTS, (request, response) => void this.#answer(request, response));
  #url: Promise<string> | undefined;

  constructor(secrets: Secrets, toolsFor: (user: ToolUser) => RunTools) {
    this.#secrets = secrets;
    this.#toolsFor = toolsFor;
  }

  grant(user: ToolUser): ToolGrant {
    let token: string | undefined;
    let isRevoked = false;
    return {
      open: async () => {
        const url = await this.#listen();
        if (isRevoked) throw new Error('The run has ended');
        token ??= this.#newToken(user);
        return {
          command: process.execPath,
          args: [bundledFile('../../bin/run.js'), 'mcp'],
          env: { [RUN_TOOLS_VARIABLES.url]: url, [RUN_TOOLS_VARIABLES.token]: token },
        };
      },
      revoke: () => {
        isRevoked = true;
        if (token) this.#tools.delete(hash('sha256', token));
      },
      stopRedacting: () => {
        if (token) this.#secrets.forget(token);
      },
    };
  }

  async stop(): Promise<void> {
    if (this.#server.listening) await close(this.#server);
  }

  #newToken(user: ToolUser): string {
    const token = `olr_${randomBytes(24).toString('base64url')}`;
    this.#secrets.add(token);
    this.#tools.set(hash('sha256', token), this.#toolsFor(user));
    return token;
  }

  #listen(): Promise<string> {
    this.#url ??= listen(this.#server, { host: '127.0.0.1', port: 0 }, RUN_TOOLS_VARIABLES.url).catch(
      (error: unknown) => {
        this.#url = undefined;
        throw error;
      },
    );
    return this.#url;
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      sendJson(response, 200, { result: await this.#call(request) });
    } catch (error) {
      const { code, help } = error instanceof UserError ? error : { code: 'failed', help: undefined };
      const message = this.#secrets.redact(messageOf(error));
      sendJson(response, code === 'unauthorized' ? 401 : 400, { error: { code, message, help } });
    }
  }

  async #call(request: IncomingMessage): Promise<unknown> {
    const tools = this.#tools.get(hash('sha256', request.headers.authorization?.replace(/^Bearer /, '') ?? ''));
    if (!tools) throw new UserError('unauthorized', 'This token belongs to no run that is under way');
    const method = RUN_TOOL_METHODS.find((name) => request.url === `/${name}`);
    if (!method || request.method !== 'POST') throw new UserError('forbidden', "A run's token does not allow that");
    const argument = parseJson((await readBody(request, LIMITS.toolCallBytes)).toString());
    if (!isObject(argument)) throw new UserError('bad-request', 'The body must be a JSON object');
    return tools[method](argument as never);
  }
}
