import { join } from 'node:path';
import { UserError } from '../../base/errors';
import type { Kind } from '../../graph/address';
import { findNode, type Graph, nodesOf } from '../../graph/graph';
import type { Host } from '../host';
import { compileHere } from '../project/compile';
import { eachEnvironment } from '../project/environments';
import { findProject } from '../project/place';
import { Draft, isPlainName } from './draft';
import type { Scaffolded } from './init';
import {
  ACTOR_CONNECTORS,
  isCodingAgent,
  Parts,
  type RouteOutline,
  requireChoice,
  SOURCE_CONNECTORS,
  STARTERS,
  TRANSFORM_TYPES,
} from './parts';
import { packageFolder, supplySdk } from './plugin-package';

export interface Addition {
  kind: Kind;
  name: string;
  /** A source's or actor's connector, or a transform's type. For any of them or a logger, `package` is a new plugin. */
  type?: string;
  /** The ends of its route. Default: nodes that the project has. */
  source?: string;
  actor?: string;
}

/** What OrgLoop 0.7.9's `add route` assumes, and ours prefers. */
const USUAL = { source: 'github', actor: 'openclaw-engineering-agent' };
const TYPES = { source: SOURCE_CONNECTORS, actor: ACTOR_CONNECTORS, transform: TRANSFORM_TYPES };

/** Adds a node in a file of its own, with a route that uses it and a test of that route. */
export async function addNode(host: Host, addition: Addition): Promise<Scaffolded> {
  const { kind, name } = addition;
  if (!isPlainName(name)) {
    throw new UserError(
      'usage',
      `"${name}" cannot be a name`,
      'Start with a letter, and go on with letters, digits, - and _.',
    );
  }
  const { dir, manifest } = findProject(host);
  const environments = eachEnvironment(host);
  const { graph } = await compileHere(environments[0]);
  if (findNode(graph, kind, name)) throw new UserError('node-exists', `The project has ${kind}.${name} already`);

  const draft = new Draft(host, dir);
  const parts = new Parts(draft);
  const { type = '' } = addition;
  const isPackage = kind !== 'route' && type === 'package';
  if (isPackage) parts.package(kind, name, host.version);
  else if (kind === 'logger') parts.logger(name);
  else if (kind !== 'route') {
    requireChoice(`${kind} template`, type, TYPES[kind]);
    if (kind === 'transform') parts.transform(name, type);
    else parts.connector(kind, { name, connector: type });
  }
  if (kind !== 'logger') {
    const route = outlineFor(addition, graph, parts);
    parts.routes(route.name, [route]);
  }

  const { withListedFile } = await import('./manifest-list');
  for (const path of parts.nodeFiles) draft.update(manifest, withListedFile(draft.read(manifest) ?? '', path));
  const { variables } = parts;
  return {
    files: await draft.commit(async () => {
      for (const each of environments) await compileHere(each);
      if (isPackage) await supplySdk(host, join(dir, packageFolder(name)));
    }),
    variables,
    steps: variables.length > 0 ? [`Set ${variables.join(', ')} in .env`] : [],
    commands: [
      ...(isPackage ? [{ run: `npm test --prefix ${packageFolder(name)}`, why: "run the plugin's own tests" }] : []),
      { run: 'orgloop plan', why: 'see what it changes' },
    ],
  };
}

function outlineFor(addition: Addition, graph: Graph, parts: Parts): RouteOutline {
  const { kind, name, type = '' } = addition;
  const end = (role: 'source' | 'actor'): string => {
    if (role === kind) return name;
    const names = nodesOf(graph, role).map((node) => node.name);
    const chosen = addition[role] ?? (names.includes(USUAL[role]) ? USUAL[role] : names[0]);
    if (chosen === undefined) parts.connector(role, STARTERS[role]);
    else requireChoice(role, chosen, role === 'source' ? [...names, 'system'] : names);
    return chosen ?? STARTERS[role].name;
  };
  const source = end('source');
  const actor = end('actor');
  const onStop = isCodingAgent(kind === 'source' ? type : (findNode(graph, 'source', source)?.plugin ?? ''));
  if (kind === 'route') return { name, source, actor, onStop };
  if (kind === 'source') return { name: `from-${name}`, source, actor, onStop };
  // The example route takes only trial events, since an existing source's real ones would wake someone needlessly.
  const trial = addition.source === undefined ? name : undefined;
  if (kind === 'actor') return { name: `to-${name}`, source, actor, onStop, trial };
  return { name: `through-${name}`, source, actor, onStop, trial, transform: name };
}
