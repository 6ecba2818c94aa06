import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { resolve } from 'node:path';
import { messageOf, UserError } from '../../base/errors';
import { isObject, parseJson } from '../../base/json';
import { LIMITS } from '../../base/limits';
import { METHOD_ROLES, type Method, OTHER_RELEASE_HELP, pathOf } from '../../control/api';
import { HookRefusal } from '../../sdk/source';
import type { Caller } from '../calls/caller';
import { type Calls, requireRole } from '../calls/calls';
import { NotStored } from '../intake';
import type { Runtime } from '../runtime';
import type { Access } from './access';
import { readBody, withMemoryFor } from './bodies';
import type { ApiHandler } from './hook-listener';
import { close, listen, SERVER_TIMEOUTS, sendJson } from './http';

/** A first apply carries a whole graph, and `emit` wraps a payload of the greatest size and depth. */
const BODY = { bytes: 8 * LIMITS.bodyBytes, depth: LIMITS.jsonDepth + 8, values: 16 * LIMITS.jsonValues };
const STORE_FAILS = 'The daemon runs, but its database fails. See "orgloop status".';

const STATUS: Record<string, number> = {
  unauthorized: 401,
  forbidden: 403,
  'unknown-method': 404,
  'stale-plan': 409,
  unavailable: 503,
};

/** The control API: on a free loopback port always, and at `ORGLOOP_CONTROL_ADDR` as well if that is set. */
export class ControlListener {
  readonly #runtime: Runtime;
  readonly #access: Access;
  readonly #calls: Calls;
  readonly #serveApi: ApiHandler;
  readonly #servers: Server[] = [];

  constructor(runtime: Runtime, access: Access, calls: Calls, serveApi: ApiHandler) {
    this.#runtime = runtime;
    this.#access = access;
    this.#calls = calls;
    this.#serveApi = serveApi;
  }

  /** Resolves to the loopback URL. */
  async open(): Promise<string> {
    const { settings, projectDir } = this.#runtime;
    const answer = (request: IncomingMessage, response: ServerResponse): void => void this.#answer(request, response);
    const { remote } = settings;
    if (remote) {
      const [cert, key] = [remote.tls?.certFile, remote.tls?.keyFile].map(
        (file) => file && readFileSync(resolve(projectDir, file)),
      );
      const server = remote.tls
        ? (await import('node:https')).createServer({ ...SERVER_TIMEOUTS, cert, key }, answer)
        : createServer(SERVER_TIMEOUTS, answer);
      await listen(server, remote, 'ORGLOOP_CONTROL_ADDR');
      this.#servers.push(server);
    }
    const local = createServer(SERVER_TIMEOUTS, answer);
    this.#servers.push(local);
    return listen(local, { host: '127.0.0.1', port: 0 }, 'ORGLOOP_CONTROL_ADDR');
  }

  async stop(): Promise<void> {
    await Promise.all(this.#servers.map(close));
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { secrets, daemonLog, activity } = this.#runtime;
    try {
      if (request.url?.startsWith('/api/')) await this.#serveApi(request, response);
      else sendJson(response, 200, { result: await this.#call(request) });
    } catch (error) {
      const isExpected = error instanceof UserError || error instanceof HookRefusal || error instanceof SyntaxError;
      if (!isExpected && !(error instanceof NotStored))
        daemonLog.report('system.error', `Cannot answer ${request.url}`, error);
      const { code, help, faults }: Pick<UserError, 'code'> & Partial<UserError> =
        error instanceof UserError
          ? error
          : isExpected
            ? { code: 'bad-request' }
            : { code: 'unavailable', help: activity.storeError && STORE_FAILS };
      sendJson(response, STATUS[code] ?? 400, {
        error: { code, message: secrets.redact(messageOf(error)), help, faults },
      });
    }
  }

  async #call(request: IncomingMessage): Promise<unknown> {
    const caller = request.headers.origin === undefined ? await this.#access.callerOf(request) : undefined;
    if (!caller)
      throw new UserError(
        'unauthorized',
        'The daemon does not accept this token',
        'See "orgloop token list" on its machine.',
      );
    const method = request.url?.split('/')[2] as Method;
    if (request.method !== 'POST' || !Object.hasOwn(METHOD_ROLES, method) || request.url !== pathOf(method)) {
      throw new UserError(
        'unknown-method',
        `This daemon (orgloop ${this.#runtime.version}) has no ${request.method} ${request.url}`,
        OTHER_RELEASE_HELP,
      );
    }
    // Checked ahead of the call too, so that a caller who is refused cannot make the daemon read a large body.
    requireRole(caller, method);
    const body = await readBody(request, BODY.bytes);
    const run = (): Promise<unknown> => this.#run(method, body, caller);
    return method === 'emit' ? withMemoryFor(body.length, run) : run();
  }

  #run(method: Method, body: Buffer, caller: Caller): Promise<unknown> {
    const argument = parseJson(body.toString() || '{}', BODY.depth, BODY.values);
    if (!isObject(argument)) throw new UserError('bad-request', 'The body must be a JSON object');
    return this.#calls.call(caller, method, argument);
  }
}
