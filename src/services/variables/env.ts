import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { distinct } from '../../base/collections';
import { readPath } from '../../base/dot-path';
import { readTextIfPresent } from '../../base/files';
import { oneLine } from '../../base/text';
import type { EnvFile, Fingerprints, SourcedVariable, VisibleVariables } from '../../control/api';
import { envFileOf, fingerprint, Variables } from '../../control/environment';
import type { Graph } from '../../graph/graph';
import type { VariableSource } from '../../graph/specs';
import { storeReferredTo, variableSources } from '../../graph/variable-sources';
import { allVariableUses, type VariableUse, variableUses } from '../../graph/variable-uses';
import { masked } from '../../plan/fields';
import { secretNames } from '../../sdk/config';
import type { VariableHelp } from '../../sdk/plugin';
import { findDaemon, remoteEndpoint } from '../daemon/connect';
import type { Host } from '../host';
import { compileHere } from '../project/compile';
import { type CurrentGraph, currentGraph } from '../project/current-graph';

/**
 * How the daemon's value stands: the `same` as here, `different`, `stale` (it would see a newer one than it runs
 * with), `set` where the two cannot be compared, or `unset`. An entry under `variables` may also be `unapplied`, or
 * `failing` to be refreshed.
 */
export type DaemonValue = 'same' | 'different' | 'stale' | 'set' | 'unset' | 'unapplied' | 'failing';

interface ValueFacts {
  /** Where its value comes from here; absent if it has none. */
  from?: 'environment' | EnvFile | 'default' | 'file' | 'command';
  /** The path of that file, or that command. */
  origin?: string;
  empty: boolean;
  /** An apply would be refused for want of it. */
  missing: boolean;
  /** Absent when no daemon runs. */
  daemon?: DaemonValue;
  /** Why it is `failing`. */
  error?: string;
  /** The secret store to which its value is only a reference, as `op://…` is. */
  unresolved?: string;
}

/** All that is known about a variable, apart from its value. */
export interface VariableFacts extends Partial<VariableHelp>, ValueFacts {
  name: string;
  secret: boolean;
  /** The first few places that use it. */
  places: { address: string; file: string; line: number }[];
  useCount: number;
}

export interface EnvReport {
  variables: VariableFacts[];
  /** The project's `.env`, which need not exist. */
  file: string;
}

interface DaemonSide {
  visible: VisibleVariables;
  running: Fingerprints;
  /** Of all nodes. */
  sourced: SourcedVariable[];
  /** The key of the fingerprints, which only the daemon's own machine has. */
  key?: string;
}

const MAX_PLACES = 5;

export async function describeVariables(host: Host): Promise<EnvReport> {
  return describeVariablesOf(host, await currentGraph(host));
}

export async function describeVariablesOf(host: Host, compilation: CurrentGraph): Promise<EnvReport> {
  const { graph, place } = compilation;
  const uses = allVariableUses(graph);
  const sources = variableSources(graph);
  // Scripts see an entry under `variables` even if no node names it.
  const names = distinct([...uses.keys(), ...sources.keys()]).sort();
  const here = new Variables(host.env, place);
  const daemon = names.length > 0 ? await daemonSide(host, compilation, names) : undefined;
  const variables = names.map((name): VariableFacts => {
    const all = uses.get(name) ?? [];
    const source = sources.get(name);
    const value = source ? sourcedValue(name, source, daemon) : plainValue(name, all, here, daemon);
    // A command may well be given a reference, in order to resolve it.
    const isForCommand = ({ path }: VariableUse): boolean =>
      path.some((step) => /^(?:token_)?command$|^args$/.test(`${step}`));
    return {
      name,
      ...aboutVariable(host, graph, name, all),
      ...value,
      unresolved: all.length > 0 && all.every(isForCommand) ? undefined : value.unresolved,
      places: all.slice(0, MAX_PLACES).flatMap(({ address, path }) => {
        const range = compilation.locate(address, path);
        return range ? { address, file: range.file, line: range.line } : [];
      }),
      useCount: all.length,
    };
  });
  return { variables, file: join(place.dir, envFileOf(place.environment)) };
}

function plainValue(name: string, uses: VariableUse[], here: Variables, daemon: DaemonSide | undefined): ValueFacts {
  const value = here.lookup(name);
  const optional = uses.every((use) => use.optional);
  const isSetOnDaemon = daemon?.visible[name]?.empty === false;
  return {
    from: optional && !value && !isSetOnDaemon ? 'default' : here.origin(name),
    empty: value === '' && !optional,
    missing: !optional && (daemon ? !daemon.visible[name] : value === undefined),
    daemon: daemon && compare(name, value, daemon),
    unresolved: daemon?.visible[name] ? daemon.visible[name].unresolved : storeReferredTo(value ?? ''),
  };
}

/** Only the daemon reads it, so only the daemon can say how that goes. */
function sourcedValue(name: string, { file, command }: VariableSource, daemon: DaemonSide | undefined): ValueFacts {
  const onNodes = daemon?.sourced.filter((each) => each.name === name) ?? [];
  const failure = onNodes.find((each) => each.failure)?.failure;
  return {
    from: file === undefined ? 'command' : 'file',
    origin: [masked(file ?? command)].flat().join(' '),
    empty: false,
    missing: false,
    daemon: daemon && (onNodes.length === 0 ? 'unapplied' : failure ? 'failing' : 'set'),
    error: failure?.error,
    unresolved: onNodes.find((each) => each.unresolved)?.unresolved,
  };
}

/** Adds the variables that `.env.example` lacks to it, and leaves what it holds alone. */
export async function writeEnvExample(host: Host): Promise<{ file: string; added: string[] }> {
  const { graph, place } = await compileHere(host);
  const file = join(place.dir, '.env.example');
  const before = readTextIfPresent(file) ?? '';
  const listed = new Set([...before.matchAll(/^[#\s]*(?:export\s+)?([\w.-]+)\s*=/gm)].map(([, name]) => name));
  const added = [...variableUses(graph)].filter(([name]) => !listed.has(name));
  const blocks = added.map(([name, all]) => {
    const { description = `Used by ${all[0]?.address}`, help_url } = aboutVariable(host, graph, name, all);
    const comments = [description, help_url ?? []].flat().map((text) => `# ${oneLine(text)}\n`);
    return `${comments.join('')}${all.every((use) => use.optional) ? '# ' : ''}${name}=\n`;
  });
  const gap = before === '' ? '' : before.endsWith('\n') ? '\n' : '\n\n';
  if (blocks.length > 0) appendFileSync(file, gap + blocks.join('\n'));
  return { file, added: added.map(([name]) => name) };
}

function aboutVariable(
  { plugins }: Host,
  graph: Graph,
  name: string,
  uses: VariableUse[],
): Partial<VariableHelp> & { secret: boolean } {
  let help: VariableHelp | undefined;
  let secret = variableSources(graph).has(name);
  for (const { address, path } of uses) {
    const spec = address === 'settings' ? undefined : graph.nodes[address];
    const definition = spec && spec.kind !== 'route' ? plugins.find(spec.kind, spec.plugin) : undefined;
    secret ||= secretNames(definition?.schema, spec?.kind === 'route' ? spec : spec?.config).includes(name);
    if (path[0] !== 'config') continue;
    for (const key of [path.slice(1).join('.'), `${path[1]}`]) {
      help ??= readPath(definition?.variables, [key]) as VariableHelp | undefined;
    }
  }
  return { secret, ...help };
}

async function daemonSide(
  host: Host,
  { graph, place }: CurrentGraph,
  names: string[],
): Promise<DaemonSide | undefined> {
  const api = await findDaemon(host);
  if (!api) return undefined;
  const [visible, { variables: running }] = await Promise.all([api.variables({ names }), api.state()]);
  const nodes = graph.settings.variables ? (await api.status()).nodes : [];
  const sourced = nodes.flatMap(({ variables = [] }) => variables);
  return { visible, running, sourced, key: remoteEndpoint(host) ? undefined : place.state.readFingerprintKey() };
}

function compare(name: string, value: string | undefined, { visible, running, key }: DaemonSide): DaemonValue {
  const seen = visible[name]?.fingerprint;
  if (seen === undefined) return 'unset';
  if ((running[name] ?? seen) !== seen) return 'stale';
  if (value === undefined || key === undefined) return 'set';
  return fingerprint(key, name, value) === seen ? 'same' : 'different';
}
