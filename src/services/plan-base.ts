// What is particular to comparing with a git ref: what that cannot see, and what it must not print.
import { UserError } from '../base/errors';
import { counted } from '../base/text';
import { diskFiles } from '../compiler/files/disk';
import { ignoredPaths } from '../compiler/files/git';
import { allNodes, fileOf, type Graph } from '../graph/graph';
import type { Risk } from '../plan/plan';
import { errorsIn, type LocalCompilation, type RefCompilation } from './compile';

/** These are risks rather than warnings, since a plan that may lack changes must not pass a gate. */
export function blindSpots(base: RefCompilation, ref: string): Risk[] {
  const messages = base.upgraded.map(
    (name) =>
      `The module package ${name} has another version at ${ref}, which git does not hold, so what that changes is missing from this plan. Plan against the daemon to see it`,
  );
  const first = base.diagnostics.find(({ severity }) => severity === 'error');
  if (first) {
    const cause = `${first.range ? `${first.range.file}:${first.range.line}: ` : ''}${first.summary}`;
    messages.push(
      `The project has ${counted(errorsIn(base), 'error')} at ${ref} (${cause}). What could not be read there shows as added, or is missing from the removals`,
    );
  }
  return messages.map((message) => ({ code: 'not-compared', message }));
}

/** Credentials in a checkout are files that git ignores, and a change could name one as its prompt to have it printed. */
export function refuseIgnoredTexts({ graph, place }: LocalCompilation, base: Graph): void {
  const printed = allNodes(graph).flatMap((spec) => {
    const file = fileOf(spec);
    return file && base.files[file.digest] === undefined ? [file.path] : [];
  });
  if (printed.length === 0) return;
  const [files, ignored] = [diskFiles(place.dir), ignoredPaths(place.dir)];
  for (const path of new Set(printed)) {
    const real = files.stat(path)?.real ?? path;
    const isIgnored = ignored.some((each) => real === each || (each.endsWith('/') && real.startsWith(each)));
    if (!isIgnored || /(?:^|\/)node_modules\//.test(real)) continue;
    const help =
      'A plan against a ref prints only what a commit could hold. If it is a prompt or a script, add it to git.';
    throw new UserError('private-file', `${path} may hold secrets, since git ignores it`, help);
  }
}
