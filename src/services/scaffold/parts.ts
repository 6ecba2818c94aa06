// The pieces that `init` and `add` put together: nodes from the templates, and routes with their tests.
import { UserError } from '../../base/errors';
import { didYouMean } from '../../base/suggest';
import type { Role } from '../../sdk/catalog';
import { type Draft, yamlText } from './draft';
import { draftPackage } from './plugin-package';

const CODING_AGENTS = ['coding-agent', 'claude-code', 'codex', 'opencode', 'pi', 'pi-rust'];

export const SOURCE_CONNECTORS = ['webhook', 'github', 'linear', ...CODING_AGENTS];
export const ACTOR_CONNECTORS = ['webhook', 'exec', 'openclaw', 'slack', 'pagerduty'];
export const TRANSFORM_TYPES = ['script', 'filter', 'dedup'];

/** What stands in when there is no source, or no actor, to route with. Neither needs a variable. */
export const STARTERS = {
  source: { name: 'inbound', connector: 'webhook' },
  actor: { name: 'notebook', connector: 'exec' },
} as const;

const PROMPT_FILE = 'sops/example.md';

export function isCodingAgent(connector: string): boolean {
  return CODING_AGENTS.includes(connector);
}

export function requireChoice(what: string, chosen: string, choices: readonly string[]): void {
  if (choices.includes(chosen)) return;
  const help = didYouMean(chosen, choices) ?? `Choose from ${choices.slice(0, 20).join(', ')}.`;
  throw new UserError('usage', `There is no ${what} "${chosen}"`, help);
}

export interface RouteOutline {
  name: string;
  source: string;
  actor: string;
  /** The source is a coding agent, whose events tell of sessions that end. */
  onStop?: boolean;
  transform?: string;
  /** Keeps real events off a route that is only there to try a new node: it takes those with this `payload.try`. */
  trial?: string;
}

export class Parts {
  readonly #draft: Draft;
  /** The variables that the drafted nodes need. */
  readonly variables: string[] = [];
  /** The files of the drafted nodes, which a manifest may have to list. */
  readonly nodeFiles: string[] = [];

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  connector(role: 'source' | 'actor', { name, connector }: { name: string; connector: string }, file = name): void {
    const template = `${role}s/${isCodingAgent(connector) ? 'coding-agent' : connector}.yaml`;
    this.#node(`connectors/${file}.yaml`, template, { name, connector, NAME: name.toUpperCase().replaceAll('-', '_') });
    if (connector === 'exec') this.ignore(`${name}.log`);
  }

  transform(name: string, type: string, file = name): void {
    this.#node(`transforms/${file}.yaml`, `transforms/${type}.yaml`, { name });
    if (type === 'script') this.#draft.create(`transforms/${name}.sh`, this.#draft.template('transforms/script.sh'));
  }

  logger(name: string, file = name): void {
    this.#node(`loggers/${file}.yaml`, 'logger.yaml', { name });
    this.ignore('logs/');
  }

  /** A node whose plugin is a new package in the project. */
  package(role: Role, name: string, version: string): void {
    const folder = role === 'source' || role === 'actor' ? 'connectors' : `${role}s`;
    this.#node(`${folder}/${name}.yaml`, `packages/${role}/node.yaml`, { name });
    draftPackage(this.#draft, role, name, version);
  }

  /** Writes `routes/<file>.yaml` and `tests/<file>.yaml`. `moreTests` are further cases, as lines. */
  routes(file: string, outlines: RouteOutline[], moreTests: string[] = []): void {
    if (this.#draft.read(PROMPT_FILE) === undefined) this.#draft.create(PROMPT_FILE, this.#draft.template('prompt.md'));
    this.#draft.createYaml(`routes/${file}.yaml`, `routes:\n${outlines.map(routeText).join('\n')}`);
    const tests = outlines.map((route) =>
      testText(
        `${route.source} wakes ${route.actor}`,
        route,
        `payload: { ${route.trial ? `try: ${route.trial}` : 'id: 1'} }`,
        1,
      ),
    );
    this.#draft.createYaml(`tests/${file}.yaml`, `tests:\n${[...tests, ...moreTests].join('\n')}`, 'tests');
  }

  ignore(pattern: string): void {
    this.#draft.ensureLines('.gitignore', [pattern], (line) => line === pattern);
  }

  #node(path: string, template: string, values: Record<string, string>): void {
    const text = this.#draft.template(template, values);
    this.#draft.createYaml(path, text);
    this.nodeFiles.push(path);
    // A template explains each of its variables in a comment on the same line.
    for (const [, name = '', purpose] of text.matchAll(/\$\{(\w+)\} # (.*)/g)) {
      this.variables.push(name);
      this.#draft.ensureLines('.env.example', [`# ${purpose}`, `${name}=`], (line) => line.includes(`${name}=`));
      this.ignore('.env');
    }
  }
}

function routeText({ name, source, actor, onStop, transform, trial }: RouteOutline): string {
  return lines(
    `  - name: ${name}`,
    '    when:',
    `      source: ${yamlText(source)}`,
    onStop && '      events: [actor.stopped]',
    trial && `      filter:\n        payload.try: ${trial} # Keeps real events away until you replace it.`,
    transform && `    transforms:\n      - ref: ${transform}`,
    '    then:',
    `      actor: ${yamlText(actor)}`,
    '    with:',
    `      prompt_file: ../${PROMPT_FILE}`,
  );
}

export function testText(title: string, { name, source, onStop }: RouteOutline, event: string, wakes: number): string {
  return lines(
    `  - name: ${yamlText(title)}`,
    '    events:',
    `      - { source: ${yamlText(source)}, ${onStop ? 'type: actor.stopped, ' : ''}${event} }`,
    '    expect:',
    `      - { route: ${name}, wakes: ${wakes} }`,
  );
}

function lines(...all: (string | false | undefined)[]): string {
  return `${all.filter(Boolean).join('\n')}\n`;
}
