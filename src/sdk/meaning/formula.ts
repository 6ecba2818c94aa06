// Statements about an event, which reach can combine and decide without having the event.
import { obtain } from '../../base/collections';
import { digest } from '../../base/digest';
import type { Path } from '../../base/dot-path';
import type { Obstacle } from '../../graph/reach';
import type { ValueTest } from './value-tests';

/** A statement with no parts. Two with the same key are the same statement. */
export interface Atom {
  key: string;
  /** Present if it tests one field. `of` is empty for the event as it arrived, and else names what a step made. */
  field?: { of: string; path: Path; test: ValueTest };
  opaque?: Opaque;
}

/** What an atom depends on that a plan cannot know. */
export interface Opaque {
  obstacle: Obstacle;
  /** Equal where the step or the variable is unchanged. */
  identity: string;
  /** What the atom comes to if the step passes events as they are, or the variable has its stand-in value. */
  standIn: Formula;
  /** The step is none of the project's own code, so an example can be run through it. */
  runs?: boolean;
}

export interface Literal {
  atom: Atom;
  holds: boolean;
}

interface Junction {
  /** True if all parts must hold, and false if one is enough. */
  all: boolean;
  parts: readonly Formula[];
}

export type Formula = boolean | Literal | Junction;

export function literal(atom: Atom): Literal {
  return { atom, holds: true };
}

export function all(parts: readonly Formula[]): Formula {
  return junction(true, parts);
}

export function any(parts: readonly Formula[]): Formula {
  return junction(false, parts);
}

function junction(isAll: boolean, given: readonly Formula[]): Formula {
  const parts: Formula[] = [];
  for (const part of given) {
    if (part === isAll) continue;
    if (typeof part === 'boolean') return part;
    if ('parts' in part && part.all === isAll) for (const inner of part.parts) parts.push(inner);
    else parts.push(part);
  }
  return parts.length > 1 ? { all: isAll, parts } : (parts[0] ?? isAll);
}

const negations = new WeakMap<Junction, Formula>();

export function not(formula: Formula): Formula {
  if (typeof formula === 'boolean') return !formula;
  if ('atom' in formula) return { atom: formula.atom, holds: !formula.holds };
  return obtain(negations, formula, () => ({ all: !formula.all, parts: formula.parts.map(not) }));
}

export function choose(condition: Formula, whenTrue: Formula, whenFalse: Formula): Formula {
  if (whenTrue === whenFalse) return whenTrue;
  return any([all([condition, whenTrue]), all([not(condition), whenFalse])]);
}

/** Parts that occur several times, as they do after a few steps that write, are worked on once. */
export function mapLiterals(formula: Formula, replace: (literal: Literal) => Formula): Formula {
  const done = new Map<Junction, Formula>();
  const visit = (part: Formula): Formula => {
    if (typeof part === 'boolean') return part;
    if ('atom' in part) return replace(part);
    return obtain(done, part, () => junction(part.all, part.parts.map(visit)));
  };
  return visit(formula);
}

export function atomsOf(formula: Formula): Atom[] {
  const atoms = new Map<string, Atom>();
  mapLiterals(formula, ({ atom }) => Boolean(atoms.set(atom.key, atom)));
  return [...atoms.values()];
}

const keys = new WeakMap<Junction, string>();

/** Formulas with the same key mean the same. */
export function keyOf(formula: Formula): string {
  if (typeof formula === 'boolean') return String(formula);
  if ('atom' in formula) return `${formula.holds} ${formula.atom.key}`;
  return obtain(keys, formula, () => digest(JSON.stringify([formula.all, formula.parts.map(keyOf).sort()])));
}
