import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../base/errors';
import { oneLine } from '../../base/text';
import type { Role } from '../../sdk/catalog';
import { runProgram } from '../../sdk/process/run';
import type { Host } from '../host';
import type { Draft } from './draft';

export const packageFolder = (name: string): string => `plugins/${name}`;

/** A small plugin that works as it is, with its schema and its test. */
export function draftPackage(draft: Draft, role: Role, name: string, version: string): void {
  const values = { role, name, version, lower: name.toLowerCase() };
  for (const template of [
    'package.json',
    'tsconfig.json',
    `${role}/schema.json`,
    `${role}/index.js`,
    `${role}/index.test.js`,
  ]) {
    const file = template.replace(`${role}/`, '');
    draft.create(`${packageFolder(name)}/${file}`, draft.template(`packages/${template}`, values));
  }
  draft.create(`${packageFolder(name)}/.gitignore`, 'node_modules/\ntypes/\n');
}

/** Gives a plugin this installation's SDK: installed, so that it runs at once, and packed, for `npm install` to use. */
export async function supplySdk({ installDir, env }: Host, folder: string): Promise<void> {
  const sdk = join(installDir, 'dist/sdk');
  cpSync(sdk, join(folder, 'node_modules/orgloop'), { recursive: true });
  const args = ['pack', sdk, '--offline', '--no-update-notifier'];
  const { ok, summary, stderr } = await runProgram({ command: 'npm', args, cwd: folder, env, timeoutMs: 60_000 });
  if (!ok)
    throw new UserError('no-npm', `npm ${summary}`, oneLine(stderr) || 'A plugin package needs npm on the PATH.');
}
