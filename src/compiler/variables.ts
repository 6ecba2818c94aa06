// Compiles `variables`. Nothing is read or run here.
import { isObject, type JsonObject } from '../base/json';
import { parseDuration } from '../base/units';
import { schema } from '../generated/variable';
import type { Settings, VariableSource } from '../graph/specs';
import { referencesIn } from '../graph/variables';
import type { Problem } from '../sdk/schema';
import { validPart } from './entries';
import type { Unit } from './load';
import type { Context } from './nodes/context';
import { attachProgram } from './nodes/programs';
import { type Site, within } from './report';

/** These are read before any revision runs, and must not be open to a pull request. */
const OWN_SETTING = /^(?:ORGLOOP_|NODE_EXTRA_CA_CERTS$|PGPASSWORD$)/;
const SHORTEST_REFRESH_MS = 1000;

export function compileVariables(context: Context, { heads }: Unit): Settings['variables'] {
  const { report, configs } = context;
  const declared = new Map<string, { source: VariableSource; site: Site }>();
  for (const head of heads) {
    for (const [name, value] of Object.entries(isObject(head.value.variables) ? head.value.variables : {})) {
      const site = within(head.site, 'variables', name);
      const problem = declared.has(name) ? givenTwice(name) : (nameProblem(name) ?? formProblem(name, value));
      if (problem) {
        // Someone may have written the secret itself here.
        if (typeof value === 'string') report.secrets.add(value);
        configs.conceal(schema.json, value);
        report.add(head.site, { ...problem, path: ['variables', name], onKey: true });
        continue;
      }
      const errors = report.errors;
      const written = validPart(report, site, schema, value) as JsonObject;
      if (report.errors > errors) {
        configs.conceal(schema.json, value);
        continue;
      }
      const holder: Parameters<typeof attachProgram>[1] = { config: configs.finish(site, schema.json, written, false) };
      attachProgram(context, holder, schema.json, site);
      const source: VariableSource = holder.config;
      if (holder.secret_program) source.secret_program = holder.secret_program;
      declared.set(name, { source, site });
    }
  }
  for (const { source, site } of declared.values())
    report.addAll(
      site,
      sourceProblems(source, (name) => declared.get(name)?.source),
    );
  const names = [...declared.keys()].sort();
  if (names.length === 0) return undefined;
  return Object.fromEntries(names.map((name) => [name, declared.get(name)?.source as VariableSource]));
}

type Finding = Required<Pick<Problem, 'code' | 'message'>> & Pick<Problem, 'help'>;

function givenTwice(name: string): Finding {
  return { code: 'duplicate-key', message: `The variable ${name} is given twice` };
}

function nameProblem(name: string): Finding | undefined {
  if (!/^[A-Za-z_]\w*$/.test(name))
    return { code: 'bad-variable', message: "A variable's name has only letters, digits and _" };
  if (!OWN_SETTING.test(name)) return undefined;
  const help = 'Set it in the environment or in .env.';
  return { code: 'bad-variable', message: `${name} is a setting of orgloop, and cannot come from the YAML`, help };
}

function formProblem(name: string, value: unknown): Finding | undefined {
  if (isObject(value)) return undefined;
  const help = 'Write { file: PATH } or { command: [PROGRAM, ARGUMENTS] }. A plain value belongs in .env.';
  return { code: 'wrong-type', message: `${name} must say where its value comes from`, help };
}

function sourceProblems(source: VariableSource, sourceOf: (name: string) => VariableSource | undefined): Problem[] {
  const { file, command, refresh } = source;
  const code = 'bad-variable';
  if ((file === undefined) === (command === undefined))
    return [{ path: [], code, message: 'Give either "file" or "command"' }];
  const problems: Problem[] = [];
  if (refresh !== undefined && parseDuration(refresh) < SHORTEST_REFRESH_MS)
    problems.push({ path: ['refresh'], code, message: '"refresh" must be at least 1s' });
  for (const { name } of referencesIn([file, command])) {
    const other = sourceOf(name);
    if (!other || (command !== undefined && other.file !== undefined)) continue;
    const help = 'Files are read first, and then all commands run at once. A command may use what a file gives.';
    const message = `${name} has no value yet when this one is read`;
    problems.push({ path: [file === undefined ? 'command' : 'file'], code, message, help });
  }
  return problems;
}
