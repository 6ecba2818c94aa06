import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { PluginContext } from '../plugin';

/** A path from a config: `~` is the home folder, and a relative one starts at the project. */
export function configuredPath(path: string, context: Pick<PluginContext, 'projectDir' | 'env'>): string {
  const expanded = /^~(\/|$)/.test(path) ? join(context.env().HOME ?? homedir(), path.slice(1)) : path;
  return resolve(context.projectDir, expanded);
}

/** The same for a program, where a bare name is left to be found on `PATH`. */
export function configuredProgram(name: string, context: Pick<PluginContext, 'projectDir' | 'env'>): string {
  return name.includes('/') ? configuredPath(name, context) : name;
}
