// How an event that comes to one graph would come to the other, when their sources differ.
import type { Path } from '../base/dot-path';
import { all, any, type Formula, literal, not } from '../sdk/meaning/formula';
import type { Arrival } from '../sdk/meaning/shape';
import { AS_ARRIVED, fixedView, withValue } from '../sdk/meaning/view';
import type { Rivals } from './question';
import type { Shape } from './shapes';

export type Counterpart = Pick<Rivals, 'arrives' | 'view' | 'otherwise'>;

export const ARRIVES_ALIKE: Counterpart = { arrives: true, view: AS_ARRIVED, otherwise: [] };

/** The ways in which the same event may come instead, in order. Nothing replaces a request that anyone can send. */
const SUBSTITUTES: Record<Arrival, Arrival[]> = {
  polled: ['polled', 'signed', 'unsigned'],
  signed: ['signed', 'polled', 'unsigned'],
  unsigned: ['unsigned'],
  local: ['local'],
};

/** `others` are the shapes of the same source in the other graph. */
export function counterpartsOf(shape: Shape, others: readonly Shape[]): Counterpart[] {
  const counterparts: Counterpart[] = [];
  let cameEarlier: Formula = false;
  for (const arrival of SUBSTITUTES[shape.arrival]) {
    const alike = others.filter((other) => other.arrival === arrival && mayOverlap(shape, other));
    const [first] = alike;
    if (!first) continue;
    const comes = any(alike.map((other) => all([other.emits, selectsAlike(shape, other)])));
    const otherwise: [Path, unknown][] = [];
    if (first.source !== shape.source) otherwise.push([['source'], first.source]);
    if ((arrival === 'signed') !== (shape.arrival === 'signed')) {
      otherwise.push([['provenance', 'verified'], arrival === 'signed' || undefined]);
    }
    const view = otherwise.reduce((seen, [path, value]) => withValue(seen, path, fixedView(value)), AS_ARRIVED);
    counterparts.push({ arrives: all([not(cameEarlier), comes]), view, otherwise });
    cameEarlier = any([cameEarlier, comes]);
  }
  return counterparts;
}

function mayOverlap({ declared: ours }: Shape, { declared: theirs }: Shape): boolean {
  if (Boolean(ours.tool) !== Boolean(theirs.tool)) return false;
  const hasWildcard = [...ours.kinds, ...theirs.kinds].some((kind) => kind.includes('*'));
  return hasWildcard || ours.kinds.some((kind) => theirs.kinds.includes(kind));
}

function selectsAlike(shape: Shape, other: Shape): Formula {
  if (shape.selection === other.selection) return true;
  const key = `also selected by ${other.selection}`;
  return literal({ key, opaque: { obstacle: { code: 'source' }, identity: key, standIn: true } });
}
