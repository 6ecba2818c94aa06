// OpenAI's Responses API, which Codex speaks.
import { randomUUID } from 'node:crypto';
import { eventStream, USAGE } from './stream';

const FAILURES = {
  overloaded: [503, 'server_error', 'The engine is currently overloaded, please try again later.'],
  rate_limit: [429, 'rate_limit_exceeded', 'Rate limit reached for requests'],
  authentication: [401, 'invalid_api_key', 'Incorrect API key provided'],
  bad_request: [400, 'invalid_request_error', 'Missing required parameter'],
  billing: [429, 'insufficient_quota', 'You exceeded your current quota, please check your plan and billing details.'],
};

const textOf = (content) => (typeof content === 'string' ? content : content.map(({ text = '' }) => text).join('\n'));

export const openai = {
  path: '/responses',

  read({ input }) {
    const prompts = [];
    let results = [];
    for (const item of input) {
      if (item.type?.endsWith('_call_output')) results.push(textOf(item.output));
      if (item.role !== 'user') continue;
      prompts.push(textOf(item.content));
      results = [];
    }
    return { prompts, results, hasTools: true };
  },

  reply(step) {
    const code = codeOf(step);
    const item = code
      ? { type: 'custom_tool_call', call_id: `call_${randomUUID()}`, name: 'exec', input: code }
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: step.say }] };
    const id = `resp_${randomUUID()}`;
    const usage = { input_tokens: USAGE.input, output_tokens: USAGE.output, total_tokens: USAGE.input + USAGE.output };
    return eventStream([
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id, usage } },
    ]);
  },

  failure(kind) {
    const [status, code, message] = FAILURES[kind];
    return { status, body: { error: { type: code, code, message } } };
  },
};

/** Codex's default model reaches every tool through one, whose input is JavaScript. */
function codeOf(step) {
  const call = (tool, input) => `text(await tools.${tool}(${JSON.stringify(input)}));`;
  if (step.run || step.read) return call('exec_command', { cmd: step.run ?? `cat '${step.read}'` });
  if (step.write)
    return call('apply_patch', `*** Begin Patch\n*** Add File: ${step.write}\n+${step.text}\n*** End Patch`);
  return step.tool && call(step.tool, step.input);
}
