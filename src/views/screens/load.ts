import { bundledFile, importFile } from '../../base/bundle';
import type * as Screens from './screens.entry';

/** Ink takes longer to load than most commands take to run, so it is a bundle of its own, for terminals only. */
export function loadScreens(): Promise<typeof Screens> {
  return importFile(bundledFile('screens.mjs'));
}
