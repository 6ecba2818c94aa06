import { startServer } from './http';

const refuse = (error, status = 400) => ({ status, body: { ok: false, error } });
const blank = (value) => typeof value === 'string' && value.trim() === '';

/**
 * An OpenClaw gateway's `/hooks/agent`, with the default policy unless `hooks` says otherwise, as in its config file.
 * `runs` lists the agent runs that it began, each with the messages that its session already held.
 */
export async function startGateway(hooks = {}) {
  const { token = 'hook-token', agents = ['main', 'engineering'], allowedSessionKeyPrefixes: prefixes = [] } = hooks;
  const runs = [];
  const sessions = new Map();
  const replies = new Map();
  const faults = [];

  function problemOf(body) {
    const { message, agentId, model, sessionKey, sessionMode = 'isolated', deliver, channel, to } = body;
    const { waitForCompletion = false } = body;
    if (typeof waitForCompletion !== 'boolean') return 'waitForCompletion must be boolean';
    if (!message?.trim()) return 'message required';
    if (blank(model)) return 'model required';
    if (agentId !== undefined && !agents.includes(agentId)) return 'agentId is not allowed by hooks.allowedAgentIds';
    if (deliver !== false && (channel === 'last' || !channel !== !to)) return 'channel and to must be given together';
    if (!['isolated', 'persistent'].includes(sessionMode)) return 'sessionMode must be isolated or persistent';
    if (sessionKey && !hooks.allowRequestSessionKey) {
      return 'sessionKey is disabled for externally supplied hook payload values; set hooks.allowRequestSessionKey=true to enable';
    }
    if (sessionKey && prefixes.length > 0 && !prefixes.some((each) => sessionKey.toLowerCase().startsWith(each))) {
      return `sessionKey must start with one of: ${prefixes.join(', ')}`;
    }
    if (sessionMode === 'persistent' && (!sessionKey || prefixes.length === 0)) {
      return 'sessionMode persistent needs a sessionKey and hooks.allowedSessionKeyPrefixes';
    }
  }

  function admit(request, status) {
    const identity = `${request.headers['idempotency-key'] ?? Math.random()} ${request.text}`;
    if (replies.has(identity)) return replies.get(identity);
    const { sessionKey, sessionMode, message } = request.json;
    const context = sessionMode === 'persistent' ? (sessions.get(sessionKey) ?? []) : [];
    if (sessionMode === 'persistent') sessions.set(sessionKey, [...context, message]);
    runs.push({ ...request.json, context, headers: request.headers });
    const completion = request.json.waitForCompletion ? { status } : undefined;
    replies.set(identity, { body: { ok: true, runId: `run-${runs.length}`, completion } });
    return replies.get(identity);
  }

  const server = await startServer((request) => {
    if (request.url !== '/hooks/agent') return { status: 404, body: 'Not Found' };
    if (request.headers.authorization !== `Bearer ${token}`) return { status: 401, body: 'Unauthorized' };
    if (request.method !== 'POST') return { status: 405, body: 'Method Not Allowed' };
    if (request.raw.length > 262_144) return refuse('payload too large', 413);
    const problem = problemOf(request.json);
    if (problem) return refuse(problem);
    const fault = faults.shift();
    if (typeof fault === 'number') return refuse('not admitted', fault);
    const reply = admit(request, fault === 'fail-run' ? 'error' : 'ok');
    return fault === 'lose-reply' ? { status: 502, body: 'Bad Gateway' } : reply;
  });
  return { ...server, token, runs, faults };
}
