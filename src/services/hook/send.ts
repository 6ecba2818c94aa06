// Runs at the end of every turn of an agent, so it reads no YAML and loads little.
import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { UserError } from '../../base/errors';
import { isObject, type JsonObject, stringifyJson } from '../../base/json';
import { oneLine } from '../../base/text';
import { addToSpool, portSpool, projectSpool, type SpooledRequest } from '../../control/spool';
import { CAUSE } from '../../graph/event';
import { findNode } from '../../graph/graph';
import { substitute } from '../../graph/variables';
import { recordOf } from '../../sdk/agents/tool-calls';
import { projectRunning, RUN_VARIABLE } from '../../sdk/process/run-marker';
import { readInput } from '../events/input';
import type { Host } from '../host';
import { findPlace, type Place } from '../project/place';
import { readLastTurn } from './transcript';

export interface HookCall {
  /** What the agent gave its hook, if not on standard input. */
  argument?: string;
  source: string;
  port?: number;
}

/** Claude Code may end a hook after 1.5 seconds. */
const TIMEOUT_MS = 1000;

/** Hands an agent's report to the daemon, or keeps it where one will find it. */
export async function sendHook({ argument, source, port }: HookCall, host: Host): Promise<void> {
  // The working folder is the agent's, so a project is known only if the command line names it.
  const place = host.config === undefined ? undefined : findPlace(host);
  const report = readReport(argument === undefined ? await readInput(host, undefined) : recordOf(argument));
  if (isReportedByExec(place, host)) return;

  const body = stringifyJson(withTurn(report));
  const cause = host.env[CAUSE.variable];
  const headers = {
    'content-type': 'application/json',
    'idempotency-key': randomUUID(),
    ...(cause && /^[\w-]+$/.test(cause) && { [CAUSE.header.toLowerCase()]: cause }),
    ...(place && (await signatureFor(body, source, place, host))),
  };
  const request = { source, headers, body };
  const knownPort = port ?? (Number(host.env.ORGLOOP_PORT) || 4800);
  const listener = place ? listenerOf(place) : { url: `http://127.0.0.1:${knownPort}` };
  const reply = listener && (await post(request, listener).catch(() => undefined));
  if (reply && reply.status < 300) return;

  // A 401 is not final: the report is kept as a file, which the daemon takes from its own user without a signature.
  if (reply && reply.status < 500 && reply.status !== 401) {
    const help = reply.status === 404 ? 'Add the source and apply, or run "orgloop hook install" again.' : undefined;
    const reason = oneLine(String(recordOf(reply.text)?.error ?? reply.text));
    throw new UserError('hook-refused', `The daemon answered ${reply.status}: ${reason}`, help);
  }
  place?.state.create();
  await addToSpool(place ? projectSpool(place.state) : portSpool(knownPort, host.env), request, host.clock.now());
}

function readReport(input: unknown): JsonObject {
  // Codex's `notify` lists what the user typed, which is no part of an event.
  const { 'input-messages': _, ...report } = isObject(input) ? input : {};
  if (report.session_id || report['thread-id']) return report;
  throw new UserError(
    'bad-hook-input',
    'The input is not a JSON object with a "session_id"',
    'A coding agent runs this command. Set that up with "orgloop hook install".',
  );
}

function isReportedByExec(place: Place | undefined, { env }: Host): boolean {
  const ranBy = projectRunning(env[RUN_VARIABLE]);
  return ranBy !== undefined && (place === undefined || realpathSync(place.dir) === realpathSync(ranBy));
}

function withTurn(report: JsonObject): JsonObject {
  const { hook_event_name: name = 'Stop', transcript_path: path } = report;
  if (typeof path !== 'string' || (name !== 'Stop' && name !== 'StopFailure')) return report;
  try {
    return { ...readLastTurn(path), ...report };
  } catch {
    // The turn has ended, whether or not its transcript can be read.
    return report;
  }
}

/** Nothing if the source has no secret, or one that only the daemon can see. */
async function signatureFor(body: string, source: string, place: Place, host: Host): Promise<object | undefined> {
  try {
    const state = place.state.readState();
    const [secret] = [state && findNode(state.graph, 'source', source)?.config.secret].flat();
    if (typeof secret !== 'string') return undefined;
    const { Variables } = await import('../../control/environment');
    const { signBody } = await import('../../sdk/hooks/signatures');
    return { 'x-hub-signature-256': signBody(substitute(secret, new Variables(host.env, place).lookup), body) };
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

interface Listener {
  url: string;
  token?: string;
}

function listenerOf({ state }: Place): Listener | undefined {
  const record = state.readDaemon();
  if (!record?.hookUrl) return undefined;
  try {
    // The port of a daemon that was killed may be another project's by now.
    process.kill(record.pid, 0);
    return { url: record.hookUrl, token: record.hook_token };
  } catch {
    return undefined;
  }
}

async function post({ source, headers, body }: SpooledRequest, { url, token }: Listener) {
  const { request } = await import('node:http');
  const sent = { ...headers, ...(token && { 'x-orgloop-hook-token': token }) };
  const options = { method: 'POST', headers: sent, agent: false, timeout: TIMEOUT_MS };
  return new Promise<{ status: number; text: string }>((resolve, reject) => {
    const outgoing = request(`${url}/webhook/${encodeURIComponent(source)}`, options, (response) => {
      let text = '';
      response.setEncoding('utf8').on('error', reject);
      response.on('data', (chunk: string) => (text += chunk));
      response.on('end', () => resolve({ status: response.statusCode ?? 500, text }));
    });
    outgoing.on('timeout', () => outgoing.destroy(new Error('no answer')));
    outgoing.on('error', reject).end(body);
  });
}
