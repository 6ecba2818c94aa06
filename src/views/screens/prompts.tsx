import type { ReactElement } from 'react';
import { oneLine } from '../../base/text';
import { table } from '../layout/table';
import { wrap } from '../layout/wrap';
import { edited, moved, useKeys } from './keys';
import { type Ending, keyHints, Lines, style, useSize } from './kit';

export interface Question {
  question: string;
  /** Lines under the question, while it is open. */
  notes?: string[];
}

export interface TextQuestion extends Question {
  /** The answer if nothing is typed. */
  fallback?: string;
  /** What is typed is never drawn. */
  hidden?: boolean;
  /** Says what is wrong with an answer, if anything is. */
  check?(answer: string): string | undefined;
}

export interface ChoiceQuestion extends Question {
  choices: { value: string; summary: string }[];
  /** The choices that are selected at first. Present only if several may be chosen. */
  chosen?: string[];
}

/** The question's lines: open and with its notes, or with its answer once it has one. */
function useHeading({ question, notes = [] }: Question, answer: string | undefined, hint = ''): string[] {
  const { columns } = useSize();
  const lines =
    answer === undefined
      ? [
          `${style.cyan('?')} ${style.bold(question)} ${style.dim(hint)}`,
          ...notes.map((note) => `  ${style.dim(note)}`),
        ]
      : [`${style.green('✓')} ${question} ${style.cyan(answer)}`];
  return wrap(lines.join('\n'), columns).split('\n');
}

/** Only "y" agrees: an accidental Enter or a paste must not change what runs. */
export function Confirm({ ending, ...question }: Question & { ending: Ending<boolean> }): ReactElement {
  const answer = useKeys<string | undefined>(undefined, (given, { name }) => {
    if (given || !/^(y|n|enter|escape)$/i.test(name)) return given;
    const agreed = name.toLowerCase() === 'y';
    ending.done(agreed);
    return agreed ? 'yes' : 'no';
  });
  return <Lines lines={useHeading(question, answer, '(y/N)')} />;
}

export function TextPrompt({ ending, ...question }: TextQuestion & { ending: Ending<string> }): ReactElement {
  const { fallback = '', hidden, check } = question;
  const { text, problem, isDone } = useKeys<{ text: string; problem?: string; isDone?: boolean }>(
    { text: '' },
    (state, press) => {
      if (state.isDone) return state;
      if (press.name !== 'enter') return { text: edited(state.text, press) };
      const answer = state.text.trim() || fallback;
      const wrong = check?.(answer);
      if (wrong !== undefined) return { text: state.text, problem: wrong };
      ending.done(answer);
      return { text: answer, isDone: true };
    },
  );
  const { columns } = useSize();
  const heading = useHeading(question, isDone ? (text === '' ? 'skipped' : hidden ? 'set' : oneLine(text)) : undefined);
  if (isDone) return <Lines lines={heading} />;
  const shown = hidden ? '•'.repeat(Math.min(text.length, 24)) : oneLine(`.${text}.`, text.length + 2).slice(1, -1);
  const entry = `  ${style.cyan('›')} ${shown.slice(-(columns - 6))}${style.inverse(' ')}${text === '' ? style.dim(fallback) : ''}`;
  return (
    <Lines lines={[...heading, entry, ...(problem ? wrap(`  ${style.red(problem)}`, columns).split('\n') : [])]} />
  );
}

export function ChoicePrompt({ ending, ...question }: ChoiceQuestion & { ending: Ending<string[]> }): ReactElement {
  const { choices, chosen } = question;
  const values = choices.map(({ value }) => value);
  const { at, picked, isDone } = useKeys({ at: 0, picked: chosen ?? [], isDone: false }, (state, press) => {
    const here = values[state.at];
    if (state.isDone) return state;
    if (press.name === ' ' && chosen)
      return { ...state, picked: values.filter((each) => state.picked.includes(each) !== (each === here)) };
    if (press.name !== 'enter') return { ...state, at: moved(state.at, values.length, 5, press) };
    const answer = chosen ? state.picked : values.filter((each) => each === here);
    ending.done(answer);
    return { ...state, picked: answer, isDone: true };
  });
  const { rows } = useSize();
  const heading = useHeading(question, isDone ? picked.join(', ') || 'none' : undefined);
  if (isDone) return <Lines lines={heading} />;
  const lines = table(
    choices.map(({ value, summary }, index) => {
      const box = chosen ? `${picked.includes(value) ? style.green('◉') : '○'} ` : '';
      return [index === at ? `${style.cyan('❯')} ${box}${style.cyan(value)}` : `  ${box}${value}`, style.dim(summary)];
    }),
  );
  const listRows = Math.max(1, rows - 3 - heading.length);
  const first = Math.max(0, at - listRows + 1);
  const keys = keyHints(
    chosen
      ? [
          ['↑↓', 'move'],
          ['space', 'choose'],
          ['enter', 'go on'],
        ]
      : [
          ['↑↓', 'move'],
          ['enter', 'choose'],
        ],
  );
  return <Lines lines={[...heading, ...lines.slice(first, first + listRows), `  ${keys}`]} />;
}
