import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { UserError } from '../../base/errors';
import type { Host } from '../host';
import { compileHere } from '../project/compile';
import { findPlace } from '../project/place';
import { type CiSystem, draftCi } from './ci';
import { Draft, type Written, yamlText } from './draft';
import {
  ACTOR_CONNECTORS,
  isCodingAgent,
  Parts,
  type RouteOutline,
  requireChoice,
  SOURCE_CONNECTORS,
  STARTERS,
  testText,
} from './parts';

/** `webhook` means the source here. */
export const INIT_CONNECTORS = [...new Set([...SOURCE_CONNECTORS, ...ACTOR_CONNECTORS])];

export interface InitOptions {
  dir?: string;
  name?: string;
  description?: string;
  connectors: string[];
  ci?: CiSystem;
  /** What CI installs orgloop from. */
  installFrom?: string;
}

export interface Scaffolded {
  files: Written[];
  /** The variables to set before an apply. */
  variables: string[];
  /** What to do by hand. */
  steps: string[];
  /** What to run next. */
  commands: { run: string; why: string }[];
}

const BOT_FILTER = 'drop-bot-noise';
/** OrgLoop 0.7.9's names, which its `add route` assumes. */
const ACTOR_NAMES: Record<string, string> = { openclaw: 'openclaw-engineering-agent', exec: STARTERS.actor.name };

export function hasProject(host: Host, dir = '.'): boolean {
  return existsSync(resolve(host.cwd, dir)) && findPlace({ ...host, config: dir }).manifest !== undefined;
}

/** Starts a project. In one that exists, `ci` alone adds the pipeline. */
export async function initProject(host: Host, options: InitOptions): Promise<Scaffolded> {
  const dir = resolve(host.cwd, options.dir ?? '.');
  const there = { ...host, config: dir };
  const draft = new Draft(host, dir);
  const steps = options.ci ? draftCi(host, draft, dir, options.ci, options.installFrom) : [];

  if (hasProject(host, dir)) {
    const onlyCi = options.ci && options.connectors.length === 0 && !options.name && !options.description;
    if (onlyCi) return { files: await draft.commit(async () => {}), variables: [], steps, commands: [] };
    throw new UserError(
      'project-exists',
      `${dir} has a project already`,
      'Extend it with "orgloop add", or name another --dir.',
    );
  }

  const asValue = (text: string): string => yamlText(text.replaceAll('${', () => '$${'));
  const project = asValue(options.name ?? 'my-org');
  const description = asValue(options.description ?? 'Who is woken by what');
  draft.createYaml(
    'orgloop.yaml',
    draft.template('orgloop.yaml', { project, description } as Record<string, string>),
    'project',
  );
  const parts = new Parts(draft);
  for (const pattern of ['.env', '.env.*', '!.env.example']) parts.ignore(pattern);
  parts.ignore('.orgloop/');
  parts.logger('file-log', 'default');
  const first = draftWiring(parts, [...new Set(options.connectors.map((name) => name.trim()))].filter(Boolean));

  const files = await draft.commit(() => compileHere(there));
  const { variables } = parts;
  const elsewhere = relative(host.cwd, dir);
  const commands = [
    ...(elsewhere
      ? [{ run: `cd ${/^[\w./-]+$/.test(elsewhere) ? elsewhere : JSON.stringify(elsewhere)}`, why: '' }]
      : []),
    ...(variables.length > 0 ? [{ run: 'cp .env.example .env', why: `then fill in ${variables.join(', ')}` }] : []),
    { run: 'orgloop plan', why: 'see what would run' },
    { run: 'orgloop apply', why: 'run it in the background' },
    ...tryout(first, host.env.ORGLOOP_PORT ?? '4800'),
  ];
  return { files, variables, steps, commands };
}

/** Routes every source to the first actor, and the first source to every other actor. Returns the first route. */
function draftWiring(parts: Parts, connectors: string[]): RouteOutline {
  for (const connector of connectors) requireChoice('connector', connector, INIT_CONNECTORS);
  const sources = connectors
    .filter((each) => SOURCE_CONNECTORS.includes(each))
    .map((each) => ({ name: each, connector: each }));
  const actors = connectors
    .filter((each) => !SOURCE_CONNECTORS.includes(each))
    .map((each) => ({ name: ACTOR_NAMES[each] ?? each, connector: each, file: each }));
  const [source = STARTERS.source, ...moreSources] = sources;
  const [actor = { ...STARTERS.actor, file: STARTERS.actor.name }, ...moreActors] = actors;
  for (const each of [source, ...moreSources]) parts.connector('source', each);
  for (const each of [actor, ...moreActors]) parts.connector('actor', each, each.file);

  const outline = (from: typeof source, to: typeof actor): RouteOutline => ({
    name: `${from.name}-to-${to.file}`,
    source: from.name,
    actor: to.name,
    // Every event of a coding agent is a bot's, so the filter would drop them all.
    ...(isCodingAgent(from.connector) ? { onStop: true } : { transform: BOT_FILTER }),
  });
  const first = outline(source, actor);
  const routes = [
    first,
    ...moreSources.map((each) => outline(each, actor)),
    ...moreActors.map((each) => outline(source, each)),
  ];
  const filtered = routes.find(({ transform }) => transform);
  if (filtered) parts.transform(BOT_FILTER, 'filter', 'transforms');
  parts.routes(
    'example',
    routes,
    filtered && [testText('bots wake nobody', filtered, 'provenance: { author_type: bot }', 0)],
  );
  return first;
}

function tryout({ source, actor }: RouteOutline, port: string): Scaffolded['commands'] {
  if (source !== STARTERS.source.name && source !== 'webhook')
    return [{ run: 'orgloop logs', why: 'watch events arrive' }];
  return [
    { run: `curl -d '{"hello":"world"}' http://127.0.0.1:${port}/webhook/${source}`, why: 'send an event' },
    actor === STARTERS.actor.name
      ? { run: `cat ${actor}.log`, why: 'read what the actor was sent' }
      : { run: 'orgloop logs', why: 'see what became of it' },
  ];
}
