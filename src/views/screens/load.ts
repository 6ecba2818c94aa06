import { loadBundle } from '../../base/bundle';
import type * as Screens from './index';

let loaded: typeof Screens | undefined;

/** Ink is a bundle of its own, which only a terminal loads. */
export async function loadScreens(): Promise<typeof Screens> {
  loaded ??= loadBundle<typeof Screens>('screens');
  await loaded.ready;
  return loaded;
}
