// Anthropic's Messages API, which Claude Code, OpenCode and OpenClaw speak.
import { randomUUID } from 'node:crypto';
import { eventStream, USAGE } from './stream';

const FAILURES = {
  overloaded: [529, 'overloaded_error', 'Overloaded'],
  rate_limit: [429, 'rate_limit_error', 'Number of request tokens has exceeded your per-minute rate limit'],
  authentication: [401, 'authentication_error', 'invalid x-api-key'],
  bad_request: [400, 'invalid_request_error', 'messages: at least one message is required'],
  billing: [400, 'invalid_request_error', 'Your credit balance is too low to access the Anthropic API.'],
};

const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
const textOf = (content) =>
  blocksOf(content)
    .map(({ text = '' }) => text)
    .join('\n');

export const anthropic = {
  path: '/messages',

  read({ messages, tools = [] }) {
    const prompts = [];
    let results = [];
    let isAnswered = true;
    for (const { role, content } of messages) {
      if (role === 'assistant') isAnswered = true;
      if (role !== 'user') continue;
      const answers = blocksOf(content).filter(({ type }) => type === 'tool_result');
      results.push(...answers.map((answer) => textOf(answer.content)));
      // A prompt that follows an interrupted run shares a message with that run's last result.
      if (answers.length > 0 && !textOf(content).includes('<event-data-')) continue;
      prompts.push((isAnswered ? '' : prompts.pop()) + textOf(content));
      isAnswered = false;
      results = [];
    }
    return { prompts, results, hasTools: tools.length > 0 };
  },

  reply(step, { model, tools = [] }) {
    const call = callOf(step, tools);
    const block = call ? { type: 'tool_use', id: `toolu_${randomUUID()}`, name: call.name, input: {} } : undefined;
    const usage = { input_tokens: USAGE.input, output_tokens: 1 };
    return eventStream([
      {
        type: 'message_start',
        message: { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, content: [], usage },
      },
      { type: 'content_block_start', index: 0, content_block: block ?? { type: 'text', text: '' } },
      {
        type: 'content_block_delta',
        index: 0,
        delta: call
          ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
          : { type: 'text_delta', text: step.say },
      },
      { type: 'content_block_stop', index: 0 },
      {
        type: 'message_delta',
        delta: { stop_reason: call ? 'tool_use' : 'end_turn' },
        usage: { output_tokens: USAGE.output },
      },
      { type: 'message_stop' },
    ]);
  },

  failure(kind) {
    const [status, type, message] = FAILURES[kind];
    return { status, headers: { 'retry-after': '0' }, body: { type: 'error', error: { type, message } } };
  },
};

function callOf(step, tools) {
  // Claude Code spells its tools' names with a capital, and OpenCode does not.
  const isClaude = tools.some(({ name }) => /^[A-Z]/.test(name));
  const file = (path) => (isClaude ? { file_path: path } : { filePath: path });
  if (step.run) return { name: isClaude ? 'Bash' : 'bash', input: { command: step.run, description: 'A step' } };
  if (step.write) return { name: isClaude ? 'Write' : 'write', input: { ...file(step.write), content: step.text } };
  if (step.read) return { name: isClaude ? 'Read' : 'read', input: file(step.read) };
  return step.tool && { name: step.tool, input: step.input };
}
