// A program that a plugin's config names, and that is a text file of the project, becomes part of the graph.
import { isAbsolute, posix } from 'node:path';
import { isObject, type JsonObject } from '../../base/json';
import { LIMITS } from '../../base/limits';
import { formatSize } from '../../base/units';
import type { PluginSpec } from '../../graph/specs';
import { mapProgram, wordsOf } from '../../sdk/process/command-words';
import type { JsonSchema } from '../../sdk/schema';
import { type FileInfo, isText, pathTo, readText, refusalOf } from '../files/files';
import type { Site } from '../report';
import type { Context } from './context';

/** What a package manager puts there is pinned by its lock file, and differs from one machine to the next. */
const INSTALLED = /(?:^|\/)(?:node_modules|\.?venv|vendor)\//m;

interface ProgramKey {
  path: string[];
  words: string[];
  cwd: string;
  secret: boolean;
}

/** `site` is that of the node's config. */
export function attachProgram(
  context: Context,
  spec: Pick<PluginSpec, 'config' | 'program' | 'secret_program'>,
  schema: JsonSchema | undefined,
  site: Site,
): void {
  const { report, attachments, configs, files } = context;
  const [key] = programKeysIn(schema, spec.config, []);
  if (!key) return;
  mapProgram(key.words, (word, isStarted) => {
    const file = fileNamed(context, key.cwd, word);
    if (!file) return undefined;
    if (file.size > LIMITS.attachedFileBytes) {
      const message = `${file.path} is larger than ${formatSize(LIMITS.attachedFileBytes)}, so it is not part of the plan`;
      const help = 'An edit to it takes effect at once, and a remote daemon needs a copy of its own.';
      report.warn(site, { path: key.path, code: 'too-large', message, help });
      return undefined;
    }
    report.attempt(site, key.path, () => {
      const text = readText(files, file, LIMITS.attachedFileBytes);
      if (isStarted) attachments.checkStartable(file, text);
      if (key.secret) spec.secret_program = { path: file.path, text: configs.asLiteral(text) };
      else spec.program = attachments.keep(file, text);
    });
    return undefined;
  });
}

/** A node holds one program, so one that a route's step put in its place would run without being in the plan. */
export function refuseProgramOfStep(
  context: Context,
  config: JsonObject,
  schema: JsonSchema | undefined,
  site: Site,
): void {
  for (const { path, words, cwd } of programKeysIn(schema, config, [])) {
    const file = fileNamed(context, cwd, words[0] ?? '');
    if (!file) continue;
    const message = `${file.path} is a program of the project, which only a transform's definition can name`;
    const help =
      'Declare another transform with it, and refer to that here. The plan then shows each edit to the file.';
    context.report.add(site, { path, code: 'program-in-step', message, help });
  }
}

function programKeysIn(schema: JsonSchema | undefined, config: JsonObject, path: string[]): ProgramKey[] {
  return Object.entries(schema?.properties ?? {}).flatMap(([name, property]) => {
    const value = config[name];
    if (isObject(value)) return programKeysIn(property, value, [...path, name]);
    const kind = property['x-program'];
    if (!kind || value === undefined) return [];
    const command = kind === 'path' ? [String(value)] : wordsOf(value as string | string[]);
    const words = [...command, ...wordsOf(Array.isArray(config.args) ? config.args : [])];
    return [{ path: [...path, name], words, cwd: String(config.cwd ?? '.'), secret: kind === 'secret' }];
  });
}

/** Any other program is left to the daemon's machine, where `doctor` looks for it. */
function fileNamed({ files }: Context, cwd: string, word: string): FileInfo | undefined {
  if ([cwd, word].some((path) => isAbsolute(path) || path.startsWith('~') || path.includes('${'))) return undefined;
  const file = files.stat(pathTo(files, '.', posix.join(cwd, word)));
  if (!file || file.folder || INSTALLED.test(`${file.path}\n${file.real}`)) return undefined;
  return !refusalOf(files, { root: '.' }, file) && isText(files, file) ? file : undefined;
}
