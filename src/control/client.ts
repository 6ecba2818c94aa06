import type { RequestOptions } from 'node:http';
import { codeOf, isUnknownAuthority, messageOf, type NodeFault, TRUST_AUTHORITY, UserError } from '../base/errors';
import { parseOwnJson, stringifyJson } from '../base/json';
import { type ControlApi, METHOD_ROLES, type Method, OTHER_RELEASE_HELP, pathOf } from './api';
import { type Claims, claimHeaders } from './claims';

export interface Endpoint {
  url: string;
  token: string;
  /** Opens the way to `target` through a proxy, where one is needed. */
  viaProxy?(target: URL): Promise<RequestOptions>;
}

type Connection = Endpoint & { claims?: Claims };

interface Reply {
  result?: unknown;
  error?: { code: string; message: string; help?: string; faults?: NodeFault[] };
}

/** Longer than any wait that the daemon makes on purpose. */
const SILENCE_MS = 120_000;
/** These are answered from memory, so a daemon that takes this long over one is frozen. */
const PROMPT = { methods: ['variables', 'status'], ms: 10_000 };

/** By the code of a failed connection. */
const HINTS: [RegExp, string][] = [
  [
    /^SILENT$/,
    'If it is frozen, run "orgloop stop --force" on its machine, then "orgloop start --resume --daemon". No event is lost.',
  ],
  [/^EPROTO$/, 'It does not speak TLS. Check the port in ORGLOOP_URL.'],
];

/** The API of the daemon at that endpoint. A refusal is thrown as a `UserError` with the daemon's code. */
export function controlClient(endpoint: Endpoint, claims?: Claims): ControlApi {
  const methods = (Object.keys(METHOD_ROLES) as Method[]).map((method) => [
    method,
    (argument: unknown = {}) => callDaemon({ ...endpoint, claims }, method, pathOf(method), argument),
  ]);
  return Object.fromEntries(methods) as ControlApi;
}

function hintFor(error: unknown): string | undefined {
  if (isUnknownAuthority(error)) return TRUST_AUTHORITY;
  return HINTS.find(([pattern]) => pattern.test(codeOf(error) ?? ''))?.[1];
}

export async function callDaemon(
  endpoint: Connection,
  method: string,
  path: string,
  argument: unknown,
): Promise<unknown> {
  const { origin } = new URL(endpoint.url);
  const { status, text } = await post(endpoint, method, path, stringifyJson(argument)).catch((error: unknown) => {
    const code = codeOf(error) === 'ECONNREFUSED' ? 'daemon-down' : 'daemon-unreachable';
    const help =
      method === 'apply' ? 'The apply took effect whole, or not at all: "orgloop plan" shows which.' : hintFor(error);
    throw new UserError(code, `Cannot reach the daemon at ${origin}: ${messageOf(error)}`, help);
  });
  if (!text.startsWith('{"result"') && !text.startsWith('{"error":{') && text !== '{}') {
    throw new UserError(
      'not-a-daemon',
      `${origin} answered ${status}, but not as a daemon's control listener does`,
      'The control listener has its own port, apart from the one that takes webhooks.',
    );
  }
  const { result, error } = parseOwnJson<Reply>(text);
  if (error?.code === 'unknown-method') throw new UserError(error.code, error.message, OTHER_RELEASE_HELP);
  if (error) throw new UserError(error.code, error.message, error.help, error.faults);
  return result;
}

async function post(
  endpoint: Connection,
  method: string,
  path: string,
  body: string,
): Promise<{ status: number; text: string }> {
  const { url, token, viaProxy, claims } = endpoint;
  const { request } = url.startsWith('https:') ? await import('node:https') : await import('node:http');
  const target = new URL(`${url.replace(/\/+$/, '')}${path}`);
  const way: RequestOptions = (await viaProxy?.(target)) ?? { agent: false };
  const headers = {
    ...way.headers,
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    ...(claims && claimHeaders(claims)),
  };
  const timeout = PROMPT.methods.includes(method) ? PROMPT.ms : SILENCE_MS;
  return new Promise((resolve, reject) => {
    const outgoing = request(target, { ...way, method: 'POST', headers, timeout }, (response) => {
      const chunks: Buffer[] = [];
      response.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', reject);
      response.on('end', () => resolve({ status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString() }));
    });
    // The `timeout` option does not reach a socket that is already open, so it is set here too.
    outgoing.setTimeout(timeout, () =>
      outgoing.destroy(Object.assign(new Error(`no answer in ${timeout / 1000}s`), { code: 'SILENT' })),
    );
    outgoing.on('error', reject).end(body);
  });
}
