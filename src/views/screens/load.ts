import { loadBundle } from '../../base/bundle';
import type * as Screens from './index';

/** Ink draws nothing live if one of these is set, even to the empty text. */
export const CI_VARIABLES = ['CI', 'CONTINUOUS_INTEGRATION'] as const;

let loaded: typeof Screens | undefined;

/** Ink is a bundle of its own, which only a terminal loads. */
export async function loadScreens(): Promise<typeof Screens> {
  for (const name of CI_VARIABLES) if (process.env[name] === '') delete process.env[name];
  loaded ??= loadBundle<typeof Screens>('screens');
  await loaded.ready;
  return loaded;
}
