// A project whose agent prints what Claude Code does, and works until the test lets it finish.

export const SECRET = 'sk-ant-made-up-0123456789';

const AGENT = `#!${process.execPath}
const { existsSync, writeFileSync } = require('node:fs');
const { ORGLOOP_KEY: key, ANTHROPIC_API_KEY: secret } = process.env;
const print = (record) => console.log(JSON.stringify(record));
const usage = { input_tokens: 1000, output_tokens: 100 };
const say = (block) => print({ type: 'assistant', message: { id: 'm', usage, content: [block] } });
function end(cost) {
  print({ type: 'result', subtype: 'success', result: 'Done.', total_cost_usd: cost, usage });
  process.exit(0);
}
process.on('SIGINT', () => end(0.1));
writeFileSync('started-' + key, JSON.stringify({ args: process.argv.slice(2), env: process.env }));
print({ type: 'system', subtype: 'init', session_id: 's', model: 'model-1' });
say({ type: 'tool_use', id: 't', name: 'Bash', input: { command: 'echo ' + secret } });
setInterval(() => {
  if (!existsSync('finish-' + key)) return;
  say({ type: 'text', text: 'Done.' });
  end(0.25);
}, 20);
`;

/** An event's `n` is its key. */
export function agentProject({ actors = [], routes = [], ...manifest } = {}) {
  return {
    '.env': `ANTHROPIC_API_KEY=${SECRET}\n`,
    'agent.cjs': AGENT,
    'orgloop.yaml': {
      ...manifest,
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: [
        { id: 'engineer', connector: 'exec', config: { preset: 'claude', command: ['./agent.cjs'], cwd: '.' } },
        ...actors,
      ],
      routes: [
        {
          name: 'work',
          when: { source: 'in', kinds: ['unknown'] },
          then: { actor: 'engineer' },
          wake: { key: '{{payload.n}}' },
        },
        ...routes,
      ],
    },
  };
}

export const finishRun = (project, key) => project.write({ [`finish-${key}`]: '' });

export const runsOf = (node, query = {}) => node.api.runs({ limit: 100, ...query });
