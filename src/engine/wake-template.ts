import { join } from 'node:path';
import type { JsonObject } from '../base/json';
import { parseTemplate, renderTemplate, type Template } from '../base/template';
import type { OrgEvent } from '../graph/event';
import { FRONT_MATTER } from '../graph/front-matter';
import type { RouteSpec } from '../graph/specs';
import type { Wake } from '../sdk/actor';

const NO_CONFIG: JsonObject = Object.freeze({});

/** What a route sends along with its events: the prompt and `then.config`. */
export class WakeTemplate {
  readonly #route: string;
  readonly #prompt: Pick<Wake, 'prompt' | 'promptFile' | 'frontMatter'>;
  readonly #config: JsonObject;
  readonly #templates: [key: string, template: Template][];

  /** `spec` has its variables resolved. */
  constructor(spec: RouteSpec, files: Record<string, string>, projectDir: string) {
    this.#route = spec.name;
    this.#config = spec.then.config ?? NO_CONFIG;
    this.#templates = Object.entries(this.#config).flatMap(([key, value]): [string, Template][] =>
      typeof value === 'string' && value.includes('{{') ? [[key, parseTemplate(value)]] : [],
    );
    const file = spec.with?.prompt_file;
    const text = file && files[file.digest];
    const [block = '', frontMatter] = FRONT_MATTER.exec(text ?? '') ?? [];
    this.#prompt = { prompt: text?.slice(block.length), promptFile: file && join(projectDir, file.path), frontMatter };
  }

  /** Placeholders are filled from the newest event, or from `subject`: the event that an inbox's notice is about. */
  wake(id: string, events: readonly OrgEvent[], batched: boolean, key?: string, subject?: OrgEvent): Wake {
    const event = events.at(-1) as OrgEvent;
    const rawConfig = this.#config;
    let config = rawConfig;
    if (this.#templates.length > 0) {
      config = {
        ...rawConfig,
        ...Object.fromEntries(this.#templates.map(([name, each]) => [name, renderTemplate(each, subject ?? event)])),
      };
    }
    const { prompt: written, promptFile, frontMatter } = this.#prompt;
    const prompt = written ?? (typeof config.launch_prompt === 'string' ? config.launch_prompt : undefined);
    const route = this.#route;
    const notice = subject && true;
    return { id, route, events, event, batched, notice, key, prompt, promptFile, frontMatter, config, rawConfig };
  }
}
