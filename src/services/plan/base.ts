// What is particular to `plan --base`: what it cannot see, and what it must not print.

import { distinct } from '../../base/collections';
import type { Diagnostic } from '../../base/diagnostic';
import { digest } from '../../base/digest';
import { UserError } from '../../base/errors';
import { repositoryOf } from '../../base/repository';
import { counted } from '../../base/text';
import { diskFiles } from '../../compiler/files/disk';
import { standingsIn } from '../../compiler/files/git';
import { allNodes, fileOf, type Graph, patchGraph, pathsOf } from '../../graph/graph';
import type { RiskNote } from '../../graph/risk';
import type { FileRef, NodeSpec } from '../../graph/specs';
import type { LocalCompilation } from '../project/compile';
import type { Base } from './compile-base';

/** These are risks rather than warnings, since a plan that may lack changes must not pass a gate. */
export function gapsInBase(base: Base, ref: string): RiskNote[] {
  const notes = base.upgraded.map(
    ({ name, pins }): RiskNote => ({
      code: 'not-compared',
      message: `The module package ${name} has another version at ${ref}, which is not installed there, so what that changes is missing from this plan. To see it, give --base a folder with that version installed`,
      identity: [name, pins],
    }),
  );
  for (const { plugin, versions } of base.changedPlugins) {
    const message = `The code of the plugin ${plugin} is not as it is at ${ref}, and a plan cannot tell what that changes`;
    notes.push({ code: 'not-compared', message, identity: [plugin, versions] });
  }
  const errors = base.diagnostics.filter(({ severity }) => severity === 'error');
  const [first] = errors;
  if (first) {
    const cause = `${first.range ? `${first.range.file}:${first.range.line}: ` : ''}${first.summary}`;
    notes.push({
      code: 'not-compared',
      message: `The project has ${counted(errors.length, 'error')} at ${ref} (${cause}). What could not be read there shows as added, or is missing from the removals`,
      identity: errors.map(({ code, range }) => [code, range?.file, range?.line]),
    });
  }
  return notes;
}

/** No apply reaches an environment that is not declared, so its plan would remove nothing. */
export function removedEnvironments(base: Base, { environments }: LocalCompilation): Diagnostic[] {
  return base.environments
    .filter((each) => !environments.some(({ name }) => name === each.name))
    .map(({ name }) => ({
      severity: 'warning',
      code: 'environment-removed',
      summary: `The environment ${name} is no longer declared, and its daemon keeps running what it has`,
      help: `Stop it with "orgloop stop -e ${name}" on its machine.`,
    }));
}

const WITHHELD = '(not shown: git does not hold this text)\n';

/**
 * A change could name the credentials that CI left in its checkout as a prompt, to have them printed. It can edit
 * `.gitignore` too, but it cannot add them to git. So the graph that is planned has only texts that git holds, and
 * edits to what was a prompt or a script already.
 */
export function withholdUncommittedTexts(
  { graph, place }: LocalCompilation,
  base: Graph,
): { graph: Graph; risks: RiskNote[] } {
  const filesIn = (each: Graph): FileRef[] => allNodes(each).flatMap((spec) => fileOf(spec) ?? []);
  const changed = filesIn(graph).filter((file) => base.files[file.digest] === undefined);
  const printed = distinct(changed.flatMap(pathsOf));
  if (printed.length === 0 || !repositoryOf(place.dir)) return { graph, risks: [] };
  const files = diskFiles(place.dir);
  const standingOf = standingsIn(place.dir);
  const known = new Set(filesIn(base).flatMap(pathsOf));
  const programs = new Set(allNodes(graph).map((spec) => spec.kind !== 'route' && spec.program?.path));
  const built = new Set<string>();
  const uncommitted = printed.flatMap((path) => {
    const real = files.stat(path)?.real ?? path;
    const standing = /(?:^|\/)node_modules\//.test(real) ? 'added' : standingOf(real);
    if (standing === 'added' || (standing === 'edited' && known.has(real))) return [];
    if (standing !== 'ignored') return [path];
    if (programs.has(path)) {
      built.add(path);
      return [];
    }
    const help =
      'A plan with --base prints only what a commit could hold. If it is a prompt or a script, add it to git.';
    throw new UserError('private-file', `${path} may hold secrets, since git ignores it`, help);
  });
  const comparable = built.size === 0 ? graph : withoutPrograms(graph, built);
  return {
    graph: uncommitted.length === 0 ? comparable : withoutTexts(comparable, new Set(uncommitted)),
    risks: uncommitted.map((path) => ({
      code: 'not-compared',
      message: `${path} is not shown, since git does not hold its text and it may be a file of credentials. To see it, add it with "git add"`,
      identity: path,
    })),
  };
}

/** A program that git ignores, such as the output of a build, is in no commit, so it would show as added in every plan. */
function withoutPrograms(graph: Graph, paths: ReadonlySet<string>): Graph {
  const put = allNodes(graph).flatMap((spec): NodeSpec[] => {
    if (spec.kind === 'route' || !paths.has(spec.program?.path ?? '')) return [];
    const { program: _program, ...rest } = spec;
    return [rest];
  });
  return patchGraph(graph, { settings: graph.settings, remove: [], moves: [], put, files: {} });
}

/** The digest goes too, since a short secret could be guessed from it. */
function withoutTexts(graph: Graph, paths: ReadonlySet<string>): Graph {
  const key = digest(WITHHELD);
  const put = allNodes(graph).flatMap((spec): NodeSpec[] => {
    const attached = fileOf(spec);
    if (!attached || !pathsOf(attached).some((path) => paths.has(path))) return [];
    const file = { ...attached, digest: key };
    if (spec.kind === 'route') return [{ ...spec, with: { ...spec.with, prompt_file: file } }];
    return [spec.program ? { ...spec, program: file } : ({ ...spec, script: file } as NodeSpec)];
  });
  return patchGraph(graph, { settings: graph.settings, remove: [], moves: [], put, files: { [key]: WITHHELD } });
}
