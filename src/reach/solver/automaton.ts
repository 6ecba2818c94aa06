// Finds a text that some regular expressions match and others do not, or proves that there is none.
// A term stands for a set of texts. Reading a character turns it into the term for what may follow that character
// (Brzozowski's derivative), so a lookahead is just an intersection. There are finitely many terms to visit.
import type { CharSet, Concatenation, Element } from 'refa';
import { obtain } from '../../base/collections';
import type { Work } from '../work';

export interface Expression {
  source: string;
  flags: string;
  /** Whether it must be found in the text, or must not. */
  found: boolean;
}

type Term = number;
type Form =
  | { is: 'all' | 'any'; parts: Term[] }
  | { is: 'not'; part: Term }
  /** Without the `u` flag, a character past U+FFFF is read in two `halves`. */
  | { is: 'character'; set: CharSet; next: Term; halves: boolean }
  | { is: 'loop'; body: Term }
  | { is: 'behind'; position: number };

const LAST = 0x10ffff;
const NOTHING: Term = 0;
const ANYTHING: Term = 1;

class Unreadable extends Error {}

/** The shortest such text. It is `undecided` if an expression has syntax that cannot be read. */
export function findText(expressions: readonly Expression[], work: Work): { text: string } | 'none' | 'undecided' {
  const automaton = new Automaton(work);
  const readable = expressions.flatMap((expression) => automaton.read(expression) ?? []);
  const text = automaton.shortestText(readable);
  if (text === undefined) return 'none';
  return readable.length === expressions.length ? { text } : 'undecided';
}

class Automaton {
  // The regex library takes as long to load as a small plan takes to make, so it is loaded only once a guess has
  // failed.
  readonly #refa: typeof import('refa') = require('refa');
  readonly #every = this.#refa.CharSet.all(LAST);
  readonly #word = this.#wordCharacters(false);
  readonly #wordInAnyCase = this.#wordCharacters(true);
  readonly #work: Work;
  readonly #forms: Form[] = [
    { is: 'any', parts: [] },
    { is: 'all', parts: [] },
  ];
  readonly #terms = new Map<string, Term>([
    ['any ', NOTHING],
    ['all ', ANYTHING],
  ]);
  readonly #derived = new Map<string, Term>();
  readonly #sets: CharSet[] = [this.#every, this.#every.without({ min: 0, max: 0xffff })];
  /** For each lookbehind, the term for the texts that end in it. An inner one comes before the one that holds it. */
  readonly #behinds: Term[] = [];

  constructor(work: Work) {
    this.#work = work;
  }

  read({ source, flags, found }: Expression): Term | undefined {
    let alternatives: Concatenation[];
    try {
      const parser = this.#refa.JS.Parser.fromLiteral({ source, flags }, { ecmaVersion: 2022 });
      alternatives = parser.parse({ backreferences: 'unknown', simplify: false }).expression.alternatives;
    } catch {
      return undefined;
    }
    for (const [character] of source.matchAll(/[^\0-\uffff]/gu)) {
      this.#sets.push(this.#refa.CharSet.fromCharacter(LAST, character.codePointAt(0) as number));
    }
    try {
      const term = this.#anywhere(this.#either(alternatives, ANYTHING, { halves: !flags.includes('u') }));
      return found ? term : this.#not(term);
    } catch (error) {
      if (error instanceof Unreadable) return undefined;
      throw error;
    }
  }

  shortestText(terms: Term[]): string | undefined {
    const characters = new this.#refa.CharBase(this.#sets).sets
      .map((set) => this.#refa.Words.pickMostReadableCharacter(set) as number)
      .sort((a, b) => awkwardness(a) - awkwardness(b));
    const queue = [{ term: this.#join('all', terms), behinds: this.#behinds, text: '' }];
    const seen = new Set<string>();
    for (const { term, behinds, text } of queue) {
      const matched: boolean[] = [];
      for (const behind of behinds) matched.push(this.#after(behind, undefined, matched) === ANYTHING);
      if (this.#after(term, undefined, matched) === ANYTHING) return text;
      for (const character of characters) {
        const next = this.#after(term, character, matched);
        if (next === NOTHING) continue;
        const nextBehinds = behinds.map((behind) => this.#after(behind, character, matched));
        const key = `${next} ${nextBehinds}`;
        if (seen.has(key)) continue;
        seen.add(key);
        queue.push({ term: next, behinds: nextBehinds, text: text + String.fromCodePoint(character) });
      }
    }
    return undefined;
  }

  /** What may follow `character`. At the end of the text, where there is none, that is anything or nothing. */
  #after(term: Term, character: number | undefined, behinds: boolean[], loops: Term[] = []): Term {
    this.#work.spend(0.1);
    // Inside a loop that has read nothing yet, the answer depends on that loop.
    if (loops.length > 0) return this.#derive(term, character, behinds, loops);
    return obtain(this.#derived, `${term} ${character} ${behinds}`, () =>
      this.#derive(term, character, behinds, loops),
    );
  }

  #derive(term: Term, character: number | undefined, behinds: boolean[], loops: Term[]): Term {
    const form = this.#forms[term] as Form;
    const after = (part: Term): Term => this.#after(part, character, behinds, loops);
    switch (form.is) {
      case 'all':
      case 'any':
        return this.#join(form.is, form.parts.map(after));
      case 'not':
        return this.#not(after(form.part));
      case 'behind':
        return behinds[form.position] ? ANYTHING : NOTHING;
      case 'loop':
        return loops.includes(term) ? NOTHING : this.#after(form.body, character, behinds, [...loops, term]);
      case 'character': {
        if (character === undefined) return NOTHING;
        if (!form.halves || character <= 0xffff) return form.set.has(character) ? form.next : NOTHING;
        const text = String.fromCodePoint(character);
        return form.set.has(text.charCodeAt(0)) ? this.#after(form.next, text.charCodeAt(1), behinds) : NOTHING;
      }
    }
  }

  /** The texts that begin with one of the alternatives, and go on as `next`. */
  #either(alternatives: Concatenation[], next: Term, place: Place): Term {
    const sequence = ({ elements }: Concatenation): Term =>
      elements.reduceRight((rest, element) => this.#element(element, rest, place), next);
    return this.#join('any', alternatives.map(sequence));
  }

  #element(element: Element, next: Term, place: Place): Term {
    this.#work.spend();
    switch (element.type) {
      case 'CharacterClass': {
        const set = element.characters.resize(LAST);
        // In RE2 a word boundary looks at ASCII alone, even where case is ignored.
        return this.#character(
          place.assertion && set.equals(this.#wordInAnyCase) ? this.#word : set,
          next,
          place.halves,
        );
      }
      case 'Alternation':
        return this.#either(element.alternatives, next, place);
      case 'Quantifier': {
        const once = (then: Term): Term => this.#either(element.alternatives, then, place);
        const isEndless = element.max === Number.POSITIVE_INFINITY;
        let term = isEndless ? this.#loop(once, next) : next;
        for (let left = isEndless ? 0 : element.max - element.min; left > 0; left--) {
          term = this.#join('any', [once(term), next]);
        }
        for (let left = element.min; left > 0; left--) term = once(term);
        return term;
      }
      case 'Assertion': {
        if (place.assertion === 'behind' && element.kind === 'ahead') throw new Unreadable();
        const inner = { ...place, assertion: element.kind };
        const test =
          element.kind === 'ahead'
            ? this.#either(element.alternatives, ANYTHING, inner)
            : this.#behind(element.alternatives, inner);
        return this.#join('all', [element.negate ? this.#not(test) : test, next]);
      }
      default:
        throw new Unreadable();
    }
  }

  #wordCharacters(ignoreCase: boolean): CharSet {
    return this.#refa.JS.createCharSet([{ kind: 'word', negate: false }], { unicode: true, ignoreCase });
  }

  #behind(alternatives: Concatenation[], place: Place): Term {
    const ending = this.#either(alternatives, this.#not(this.#character(this.#every, ANYTHING)), place);
    return this.#term(`behind ${ending}`, () => ({
      is: 'behind',
      position: this.#behinds.push(this.#anywhere(ending, place.halves)) - 1,
    }));
  }

  #anywhere(term: Term, halves = false): Term {
    return this.#loop((again) => this.#character(this.#every, again, halves), term);
  }

  #loop(once: (again: Term) => Term, next: Term): Term {
    const form: Form = { is: 'loop', body: NOTHING };
    const term = this.#forms.push(form) - 1;
    form.body = this.#join('any', [once(term), next]);
    return term;
  }

  #character(set: CharSet, next: Term, halves = false): Term {
    return this.#term(`character ${set} ${next} ${halves}`, () => {
      this.#sets.push(set);
      return { is: 'character', set, next, halves };
    });
  }

  #not(part: Term): Term {
    if (part <= ANYTHING) return part === NOTHING ? ANYTHING : NOTHING;
    return this.#term(`not ${part}`, () => ({ is: 'not', part }));
  }

  #join(is: 'all' | 'any', given: Term[]): Term {
    const decisive = is === 'all' ? NOTHING : ANYTHING;
    if (given.includes(decisive)) return decisive;
    const flat = given.flatMap((term) => {
      const form = this.#forms[term] as Form;
      return form.is === is ? form.parts : term;
    });
    const parts = [...new Set(flat)].sort((a, b) => a - b);
    return parts.length === 1 ? (parts[0] as Term) : this.#term(`${is} ${parts}`, () => ({ is, parts }));
  }

  #term(key: string, make: () => Form): Term {
    return obtain(this.#terms, key, () => {
      const form = make();
      return this.#forms.push(form) - 1;
    });
  }
}

/** Where an element stands in its expression. */
interface Place {
  halves: boolean;
  assertion?: 'ahead' | 'behind';
}

/** Examples read best in letters, and then in other characters that can be seen. */
function awkwardness(character: number): number {
  const text = String.fromCodePoint(character);
  return [/[a-z]/, /\w/, /[!-~]/, /./su].findIndex((sort) => sort.test(text));
}
