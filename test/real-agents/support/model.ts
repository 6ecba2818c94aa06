// A model that follows scripts, and speaks the APIs of Anthropic and OpenAI.
import { startServer } from '../../support/http';
import { anthropic } from './anthropic';
import { openai } from './openai';

/**
 * `scripts` maps a word to the steps that the model takes when the newest prompt holds that word. A step is one of:
 *
 *   { run: 'git status' }                 a shell command
 *   { write: 'a.txt', text: 'hello' }     a new file
 *   { read: '.env' }                      the agent's tool for reading, or `cat` if it has none
 *   { tool: 'name', input: {} }           any other tool
 *   { say: 'Done.' }                      the answer, which is also what follows the last step
 *   { fail: 'overloaded' }                overloaded, rate_limit, authentication, billing or bad_request
 *
 * or a function of the question that gives one, perhaps later. While `model.outage` names a failure, every request
 * gets it. `model.questions` lists what was asked: `{word, step, prompt, earlier, results, headers}`, where `earlier`
 * is the conversation's former prompts and `results` is what the tools have answered since the prompt.
 */
export async function startModel(scripts = {}) {
  const server = await startServer(async (request) => {
    // Codex tries a WebSocket first, and any other refusal costs seconds.
    if (request.headers.upgrade) return 426;
    if (request.url.includes('count_tokens')) return { body: { input_tokens: 10 } };
    const api = [anthropic, openai].find(({ path }) => request.url.split('?')[0].endsWith(path));
    if (!api) return 404;
    if (model.outage) return api.failure(model.outage);

    const { prompts, results, hasTools } = api.read(request.json);
    // An agent also asks side questions, such as for a title, with which it offers no tools.
    if (!hasTools) return api.reply({ say: 'Aside.' }, request.json);
    const prompt = prompts.at(-1);
    // A prompt that got no answer is sent again together with the next, so the last word counts.
    const word = prompt.match(/\w+/g).findLast((each) => Object.hasOwn(model.scripts, each));
    const { headers } = request;
    const question = { word, step: results.length, prompt, earlier: prompts.slice(0, -1), results, headers };
    model.questions.push(question);
    const planned = model.scripts[word]?.[question.step] ?? { say: 'Done.' };
    const step = typeof planned === 'function' ? await planned(question) : planned;
    return step.fail ? api.failure(step.fail) : api.reply(step, request.json);
  });
  const model = {
    url: server.url,
    requests: server.requests,
    scripts,
    questions: [],
    outage: undefined,
    close: server.close,
  };
  return model;
}

/** A step at which the model never answers. */
export const hang = () => new Promise(() => {});
