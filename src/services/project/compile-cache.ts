import { existsSync, lstatSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { bundledFile } from '../../base/bundle';
import { codeOf } from '../../base/errors';
import type { CacheStore } from '../../compiler/route-cache';
import { StateFolder } from '../../control/state-folder';
import type { Place } from './place';

/** The compiler's cache, in the state folder. Where that cannot be read or written, commands are only slower. */
export function cacheIn({ state: { root }, environment }: Place, version: string): CacheStore {
  const state = new StateFolder(root);
  const path = state.path(environment === undefined ? 'routes.cache' : `routes.${environment}.cache`);
  const attempt = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      if (codeOf(error) === undefined) throw error;
      return undefined;
    }
  };
  return {
    build: `${version} ${statSync(bundledFile('cli.cjs'), { throwIfNoEntry: false })?.ctimeMs}`,
    // A commit may have put links here, which are followed neither to read nor to write.
    read: () =>
      attempt(() => (lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : undefined)),
    write: (text) =>
      attempt(() => {
        // The first run writes an empty file, and only a second one fills it, since a checkout in CI is compiled just
        // once.
        const content = existsSync(path) ? text() : '';
        state.create();
        writeFileSync(`${path}.${process.pid}`, content, { mode: 0o600, flag: 'wx' });
        renameSync(`${path}.${process.pid}`, path);
      }),
  };
}
