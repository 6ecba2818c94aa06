import type { Diagnostic, SourceRange } from '../base/diagnostic';
import { readPath } from '../base/dot-path';
import { schema as actor } from '../generated/actor';
import { schema as logger } from '../generated/logger';
import { schema as projectSchema } from '../generated/project';
import { type RouteEntry, schema as route } from '../generated/route';
import { schema as source } from '../generated/source';
import { schema as transform } from '../generated/transform';
import { type Address, KINDS, type Kind, kindOf } from '../graph/address';
import { emptyGraph, type Graph, type Move } from '../graph/graph';
import type { Acceptance } from '../graph/risk';
import type { Catalog, Role } from '../sdk/catalog';
import type { Steps } from '../sdk/config/shape';
import type { Schema } from '../sdk/schema';
import { compileAcceptances } from './acceptances';
import { Disabled } from './disabled';
import { type ValidPart, validPart } from './entries';
import { type DeclaredEnvironment, selectEnvironment } from './environments';
import type { ProjectFiles } from './files/files';
import { lint, warnOfSharedSecrets } from './lints';
import { Loader } from './load';
import { type Declaration, Expansion, type Scope } from './modules/expand';
import { compileMoves } from './modules/moves';
import { Names, nameKey } from './names';
import { Attachments } from './nodes/attachments';
import { Configs } from './nodes/configs';
import { type Context, surroundingsOf } from './nodes/context';
import { compilePlugged, type PluggedEntry } from './nodes/plugged';
import { PluginFinder } from './nodes/plugin-finder';
import { promptOf, Routes } from './nodes/routes';
import { compilePolicies } from './policies';
import { Report, type Site, within } from './report';
import { checkRequiredVersion, WRONG_VERSION } from './required-version';
import { type CacheStore, RouteCache } from './route-cache';
import { compileSettings, type UserConfig } from './settings';
import { compileVariables } from './variables';
import { marked } from './yaml/spelling';

export interface CompileOptions {
  files: ProjectFiles;
  /** The manifest's file name. */
  manifest: string;
  plugins: Catalog;
  /** If the project does not declare this one, its first is compiled. */
  environment?: string;
  /** This program's. Without it, `required_version` is not checked. */
  version?: string;
  userConfig?: UserConfig;
  cache?: CacheStore;
}

export interface Compilation {
  /** If there are errors, only the part of the project that could be understood. */
  graph: Graph;
  diagnostics: Diagnostic[];
  environments: DeclaredEnvironment[];
  /** What `enabled: false` has left out. */
  disabled: Disabled;
  /** The project, and then every instance of a module. */
  scopes: Scope[];
  /** The values behind the graph's references to secrets that are written in the YAML. */
  literals: Record<string, string>;
  /** Each former address of a node, leading straight to its present one. */
  moved: Move[];
  /** The risks that the project accepts. */
  accept: Acceptance[];
  /** The YAML files that were read. */
  files: string[];
  /** The file that declares a node. Unlike `locate`, it costs no second parse. */
  fileOf(address: Address | 'settings'): string | undefined;
  /** Where a node is declared, or the value at `path` in it. For `settings`, the path starts at the manifest. */
  locate(address: Address | 'settings', path?: Steps): SourceRange | undefined;
  locatePolicy?(name: string): SourceRange;
}

/** A declaration whose own form has been checked. */
interface Declared {
  kind: Kind;
  name: string;
  /** Absent if the name is missing or taken. The rest is checked all the same. */
  address?: Address;
  entry: unknown;
  declaration: Declaration;
}

const KINDS_BY_LIST = new Map<string, Kind>(KINDS.map((kind) => [`${kind}s`, kind]));
const SCHEMAS: Record<Kind, Schema> = { source, actor, route, transform, logger };

/** Turns a project's files into its graph. It reads no variable, uses no network and runs none of the project's code. */
export function compileProject(options: CompileOptions): Promise<Compilation> {
  return compileWith(options, true);
}

async function compileWith(options: CompileOptions, mayReuse: boolean): Promise<Compilation> {
  const { files, manifest, plugins, userConfig } = options;
  const report = new Report();
  const cache = options.cache && new RouteCache(options.cache, mayReuse);
  const project = new Loader(files, report, { root: '.' }, { cache }).load(manifest, projectSchema);
  if (options.version !== undefined) checkRequiredVersion(report, project, options.version);
  const selection = selectEnvironment(report, project, options.environment);
  const { settings, pollInterval } = compileSettings(report, project, userConfig);
  if (selection.environment) settings.environment = selection.environment;
  const expansion = new Expansion(files, report, project, selection);
  const { declarations, failed, scopes } = expansion;
  const disabled = new Disabled(expansion.disabled);
  const names = new Names(report, failed, disabled);
  const attachments = new Attachments(files);
  const finder = new PluginFinder(files, plugins);
  const configs = new Configs(report);
  const graph = { ...emptyGraph(), settings, files: attachments.texts };
  const context: Context = {
    files,
    catalog: plugins,
    report,
    names,
    finder,
    configs,
    attachments,
    graph,
    pollInterval,
    plugged: new Map(),
  };

  for (const { value, site } of expansion.disabled) {
    configs.conceal(undefined, value);
    cache?.exclude(site.file);
  }
  const variables = compileVariables(context, project);
  if (variables) settings.variables = variables;
  const declared = declarations.map((each) => declare(context, each)).filter((each) => each !== undefined);
  await compilePluggedNodes(
    context,
    declared.filter(({ kind }) => kind !== 'route'),
  );
  const surroundings = (): string => surroundingsOf(context);
  if (cache && !cache.holdsIn(surroundings)) return compileWith(options, false);
  await compileRoutes(
    context,
    declared.filter(({ kind }) => kind === 'route'),
    cache,
  );
  const moves = declarations.filter(({ list }) => list === 'moved');
  const moved = moves.length > 0 ? compileMoves(report, moves, names) : [];
  const accept = compileAcceptances(report, declarations);
  const policySites = compilePolicies(context, declarations);
  lint(context);
  cache?.save(report, surroundings);

  const diagnostics = report.diagnostics();
  // Any other mistake may only be a key that this version does not know.
  const wrongVersion = diagnostics.filter(({ code }) => code === WRONG_VERSION);
  const siteOf = (address: Address | 'settings'): Site | undefined =>
    address === 'settings' ? project.heads[0]?.site : names.sites.get(address);
  return {
    graph,
    diagnostics: wrongVersion.length > 0 ? wrongVersion : diagnostics,
    literals: configs.literals,
    moved,
    files: report.files,
    accept,
    environments: selection.environments,
    disabled,
    scopes,
    locatePolicy: (name) => report.range(policySites.get(name) as Site),
    fileOf: (address) => siteOf(address)?.file,
    locate(address, path = []) {
      const site = siteOf(address);
      const steps = path.length > 0 || address === 'settings' ? path : [nameKey(kindOf(address))];
      return site && report.range(within(site, ...steps));
    },
  };
}

async function compilePluggedNodes(context: Context, declared: Declared[]): Promise<void> {
  for (const { kind, name, address, entry, declaration } of declared) {
    const plugged = await compilePlugged(context, kind as Role, name, entry as PluggedEntry, declaration);
    if (!plugged || !address) continue;
    context.plugged.set(address, plugged);
    context.graph.nodes[address] = plugged.spec;
    warnOfSharedSecrets(context, plugged, declaration);
  }
}

function compileRoutes(context: Context, declared: Declared[], cache: RouteCache | undefined): Promise<void> {
  const routes = new Routes(context);
  for (const { name, address, entry, declaration } of declared) {
    const { site, cached } = declaration;
    const written = entry as ValidPart<RouteEntry>;
    const spec = cached ? routes.reuse(cached, declaration) : routes.compile(name, written, declaration);
    if (address) context.graph.nodes[address] = spec;
    if (site.call) cache?.exclude(site.file);
    else if (!cached) {
      const prompt = promptOf(written);
      cache?.collect(site.file, { document: site.document, index: site.path[1] as number, spec, prompt });
    }
  }
  return routes.finish();
}

function declare(context: Context, declaration: Declaration): Declared | undefined {
  const { report, names, configs } = context;
  const { list, value, site, scope, cached } = declaration;
  const kind = list === 'connectors' ? roleOf(context, value, site) : KINDS_BY_LIST.get(list);
  if (!kind) return void configs.conceal(undefined, value);
  const written = cached?.spec.name ?? nameIn(value, kind);
  const name = `${scope.prefix}${written}`;
  if (typeof written === 'string') site.address = `${kind}.${name}`;
  const entry = cached ? value : validPart(report, site, SCHEMAS[kind], value);
  // No later pass sees the invalid parts, such as a config under a misspelt key, so their secrets are noted here.
  if (entry !== value) configs.conceal(undefined, value);
  const isNew = typeof written === 'string' && names.declare(kind, written, site);
  return { kind, name, address: isNew ? (site.address as Address) : undefined, entry, declaration };
}

/** As it was written, where YAML took it for a number. */
function nameIn(entry: unknown, kind: Kind): unknown {
  const name = readPath(entry, [nameKey(kind)]);
  return typeof name === 'number' ? String(readPath(marked(entry), [nameKey(kind)])) : name;
}

/** A definition under `connectors` is a source or an actor by what its plugin can be. */
function roleOf({ finder, report }: Context, value: unknown, site: Site): Kind | undefined {
  const [role, other] = finder.rolesOf(String(readPath(value, ['connector'])));
  if (!other && (role === 'source' || role === 'actor')) return role;
  const help = 'Move it under "sources" or "actors".';
  report.add(site, { code: 'wrong-type', message: 'This could be a source or an actor', help });
  return undefined;
}
