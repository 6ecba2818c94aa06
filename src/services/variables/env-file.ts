// Writes values into a project's `.env`, and leaves every other byte of it as it was.

import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { UserError } from '../../base/errors';
import { writeAtomically } from '../../base/files';
import { decodeText } from '../../base/text';
import { readAssignments } from '../../control/env-syntax';
import { isEnvFile } from '../../control/environment';
import { runGit } from '../../sdk/process/git';
import { remoteEndpoint } from '../daemon/connect';
import type { Host } from '../host';
import { Draft } from '../scaffold/draft';
import type { EnvReport, VariableFacts } from './env';

/** Those that a value in `.env` would put right. A daemon on another machine reads a file of its own. */
export function fillable(host: Host, { variables }: EnvReport): VariableFacts[] {
  return remoteEndpoint(host)
    ? []
    : variables.filter(({ missing, empty, from }) => missing || (empty && isEnvFile(from)));
}

/** Makes sure that git leaves the file alone, before any secret goes into it. */
export async function keepOutOfGit(host: Host, file: string): Promise<void> {
  const name = basename(file);
  const git = async (...args: string[]): Promise<boolean> =>
    (await runGit([...args, name], { cwd: dirname(file), env: host.env })).ok;
  if (await git('ls-files', '--error-unmatch'))
    throw new UserError(
      'env-tracked',
      `Git tracks ${name}, so a secret in it would be committed`,
      `Run "git rm --cached ${name}" first.`,
    );
  const draft = new Draft(host, dirname(file));
  // The user's own ignore file would not protect a teammate's clone.
  if (!(await git('-c', 'core.excludesFile=', 'check-ignore', '--quiet')))
    draft.ensureLines('.gitignore', [name], (line) => line === name);
  await draft.commit(async () => {});
}

export async function storeValue(file: string, name: string, value: string): Promise<void> {
  const bytes = withValue(bytesOf(file), name, value);
  if (!bytes)
    throw new UserError(
      'bad-value',
      `The value of ${name} cannot be written so that .env reads it back`,
      'Check the file for a quote that is not closed.',
    );
  await writeAtomically(existsSync(file) ? realpathSync(file) : file, bytes, 0o600);
}

/** The file with `name` set, unless a mistake in another line would swallow it. */
export function withValue(before: Buffer, name: string, value: string): Buffer | undefined {
  // One character a byte, so that a comment in any encoding is written back as it was.
  const text = before.toString('latin1');
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  const ascii = text.replace(/^\xef\xbb\xbf/, '   ').replace(/[\x80-\xff]/g, '?');
  const last = readAssignments(ascii).findLast((each) => each.name === name);
  const head = last ? text.slice(0, last.start) : `${text}${/(?:^|\n)$/.test(text) ? '' : lineEnd}${name}=`;
  const tail = last ? text.slice(last.end) : lineEnd;
  const written = Buffer.from(quoted(value).replaceAll('\n', lineEnd));
  const after = Buffer.concat([Buffer.from(head, 'latin1'), written, Buffer.from(tail, 'latin1')]);
  const readBack = readAssignments(decodeText(after)).findLast((each) => each.name === name);
  return readBack?.value === value && !readBack.mistake ? after : undefined;
}

/** Single quotes come first, since every other program that reads such files takes them as a shell does. */
function quoted(value: string): string {
  if (/^[\w.,:/@+=-]+$/.test(value)) return value;
  return value.includes("'") ? `"${value.replace(/[\\"$`]/g, '\\$&')}"` : `'${value}'`;
}

function bytesOf(file: string): Buffer {
  return existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
}
