// Gets the values of the entries under `variables`. No message here shows one.
import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { codeOf, messageOf } from '../../base/errors';
import { decodeText } from '../../base/text';
import { formatSize } from '../../base/units';
import type { Variables } from '../../control/environment';
import { withoutDaemonTokens } from '../../engine/conceal';
import type { Literals } from '../../graph/literals';
import type { VariableSource } from '../../graph/specs';
import { isLiteralName, substitute } from '../../graph/variables';
import { LARGEST_SECRET_BYTES, runSecretCommand } from '../../sdk/process/secret-command';
import type { Runtime } from '../runtime';

export interface Reading {
  runtime: Runtime;
  /** What the sources themselves may refer to, and what a command gets as its environment. */
  variables: Variables;
  literals: Literals;
  signal?: AbortSignal;
}

export interface ReadValues {
  values: Map<string, string>;
  /** Why the others could not be read, by name. */
  errors: Map<string, string>;
}

/** Files come first, so that a command can use what one holds, such as the token for a secret store. */
export async function readVariables(
  sources: ReadonlyMap<string, VariableSource>,
  reading: Reading,
): Promise<ReadValues> {
  const read: ReadValues = { values: new Map(), errors: new Map() };
  for (const kind of ['file', 'command'] as const) {
    const known = { ...reading, variables: reading.variables.with(read.values) };
    const ofKind = [...sources].filter(([, source]) => source[kind] !== undefined);
    await Promise.all(
      ofKind.map(([name, source]) =>
        readVariable(name, source, known).then(
          (value) => read.values.set(name, value),
          (error: unknown) => read.errors.set(name, messageOf(error)),
        ),
      ),
    );
  }
  return read;
}

async function readVariable(name: string, source: VariableSource, reading: Reading): Promise<string> {
  const { runtime, variables, literals, signal } = reading;
  const fill = (text: string): string =>
    substitute(text, (each) => (isLiteralName(each) ? literals[each] : variables.lookup(each)));
  const { file, command = [], secret_program: program } = source;
  if (file !== undefined) return checked(await textOf(resolve(runtime.projectDir, fill(file))), 'its file');
  const context = {
    projectDir: runtime.projectDir,
    dataDir: runtime.folder.path('data', `variable-${name}`),
    program: program && { path: program.path, content: fill(program.text), secret: true },
    clock: runtime.clock,
    env: () => withoutDaemonTokens(variables.all()),
  };
  const result = await runSecretCommand(
    typeof command === 'string' ? fill(command) : command.map(fill),
    context,
    signal,
  );
  if (result.failure !== undefined) throw new Error(`its command ${result.failure}`);
  return checked(result.output, "its command's output");
}

async function textOf(path: string): Promise<string> {
  const stats = await stat(path).catch((error: unknown) => {
    throw codeOf(error) === 'ENOENT' ? new Error(`${path} does not exist`) : error;
  });
  // Reading a pipe or a device might never end.
  if (!stats.isFile()) throw new Error(`${path} is not a plain file`);
  if (stats.size > LARGEST_SECRET_BYTES) throw new Error(`${path} is larger than ${formatSize(LARGEST_SECRET_BYTES)}`);
  return decodeText(await readFile(path));
}

/** An empty value is a failure, since that is how a file looks while it is being rewritten. */
function checked(text: string, origin: string): string {
  const value = text.replace(/\r?\n$/, '');
  if (value === '') throw new Error(`${origin} is empty`);
  if (value.includes('\0') || value.includes('\ufffd')) throw new Error(`${origin} is not UTF-8 text`);
  return value;
}
