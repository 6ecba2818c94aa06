// Writes values into a project's `.env`, and leaves every other byte of it as it was.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'dotenv';
import { UserError } from '../../base/errors';
import { writeAtomically } from '../../base/files';
import { decodeText } from '../../base/text';
import { parseEnvFile } from '../../control/environment';
import { runGit } from '../../sdk/process/git';
import { remoteEndpoint } from '../daemon/connect';
import type { Host } from '../host';
import { Draft } from '../scaffold/draft';
import type { EnvReport, VariableFacts } from './env';

/** An assignment: all up to its value, its name, and its value, which in quotes may span lines. */
const ASSIGNMENT =
  /^((?:\xef\xbb\xbf)?[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*(?:=|:[ \t]))([ \t]*(?:(['"`])(?:\\\4|(?!\4)[\s\S])*\4|(?:[^#\r\n]|(?<![ \t"'`])#)+(?<![ \t])))?/gm;

/** Those that a value in `.env` would put right. A daemon on another machine reads a file of its own. */
export function fillable(host: Host, { variables }: EnvReport): VariableFacts[] {
  return remoteEndpoint(host)
    ? []
    : variables.filter(({ missing, empty, from }) => missing || (empty && from === '.env'));
}

/** Makes sure that git leaves the file alone, before any secret goes into it. */
export async function keepOutOfGit(host: Host, file: string): Promise<void> {
  const git = async (...args: string[]): Promise<boolean> =>
    (await runGit([...args, '.env'], { cwd: dirname(file), env: host.env })).ok;
  if (await git('ls-files', '--error-unmatch'))
    throw new UserError(
      'env-tracked',
      'Git tracks .env, so a secret in it would be committed',
      'Run "git rm --cached .env" first.',
    );
  const draft = new Draft(host, dirname(file));
  // The user's own ignore file would not protect a teammate's clone.
  if (!(await git('-c', 'core.excludesFile=', 'check-ignore', '--quiet')))
    draft.ensureLines('.gitignore', ['.env'], (line) => line === '.env');
  await draft.commit(async () => {});
}

export function canStore(file: string, name: string, value: string): boolean {
  return withValue(bytesOf(file), name, value) !== undefined;
}

export async function storeValue(file: string, name: string, value: string): Promise<void> {
  const bytes = withValue(bytesOf(file), name, value);
  if (!bytes) throw new UserError('bad-value', `The value of ${name} cannot be written so that .env reads it back`);
  await writeAtomically(existsSync(file) ? realpathSync(file) : file, bytes, 0o600);
}

/** The file with `name` set, in the first quoting that reads back exactly and changes no other value, if one does. */
export function withValue(before: Buffer, name: string, value: string): Buffer | undefined {
  // One character a byte, so that a comment in any encoding is written back as it was.
  const text = before.toString('latin1');
  const end = text.includes('\r\n') ? '\r\n' : '\n';
  const last = [...text.matchAll(ASSIGNMENT)].findLast((match) => match[2] === name);
  const [head, tail] = last
    ? [text.slice(0, last.index) + last[1], text.slice(last.index + last[0].length)]
    : [`${text}${text === '' || text.endsWith('\n') ? '' : end}${name}=`, end];
  const read = (bytes: Buffer): object => parseEnvFile(decodeText(bytes));
  const wanted = { ...read(before), [name]: value };
  const escaped = value.replaceAll('\n', '\\n').replaceAll('\r', '\\r');
  // Single quotes come early, since a shell that sources the file expands nothing in them.
  const spellings = [
    ...(/^[\w.,:/@+=-]+$/.test(value) ? [value] : []),
    `'${value}'`,
    `"${escaped}"`,
    `\`${value}\``,
    value,
  ];
  return (
    spellings
      .map((spelling) =>
        Buffer.concat([
          Buffer.from(head, 'latin1'),
          Buffer.from(spelling.replaceAll('\n', end)),
          Buffer.from(tail, 'latin1'),
        ]),
      )

      // Other programs read the file too, mostly with dotenv itself.
      .find((bytes) => isDeepStrictEqual(read(bytes), wanted) && parse(decodeText(bytes))[name] === value)
  );
}

function bytesOf(file: string): Buffer {
  return existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
}
