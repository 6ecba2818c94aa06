import { findDaemon } from '../daemon/connect';
import type { Host } from '../host';
import { type Compilation, compileHere } from './compile';
import { findPlace, type Place } from './place';

export type CurrentGraph = Pick<Compilation, 'graph' | 'diagnostics' | 'locate'> & { place: Place };

/** For commands that only look: the project on disk or, where there is none, the revision that has been applied. */
export async function currentGraph(host: Host): Promise<CurrentGraph> {
  const place = findPlace(host);
  if (place.manifest !== undefined) return compileHere(host);
  const state = (await (await findDaemon(host))?.state()) ?? place.state.readState();
  return state?.serial ? { graph: state.graph, diagnostics: [], locate: () => undefined, place } : compileHere(host);
}
