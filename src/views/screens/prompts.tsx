import { useInput } from 'ink';
import { type ReactElement, useState } from 'react';
import { oneLine } from '../../base/text';
import { table } from '../table';
import { wrap } from '../wrap';
import { type Ending, edited, Lines, moved, style, useSize } from './kit';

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
  /** Present if several may be chosen: those that are at first. */
  chosen?: string[];
}

const asked = (question: string): string => `${style.cyan('?')} ${style.bold(question)}`;
const answered = (question: string, answer: string): string => `${style.green('✓')} ${question} ${style.cyan(answer)}`;

function useNotes(notes: readonly string[] = []): string[] {
  const { columns } = useSize();
  return notes.flatMap((note) => wrap(`  ${note}`, columns).split('\n')).map(style.dim);
}

/** Only "y" agrees: a stray Enter must not change what runs. */
export function Confirm({ question, notes, ending }: Question & { ending: Ending<boolean> }): ReactElement {
  const [answer, setAnswer] = useState<boolean>();
  const help = useNotes(notes);
  useInput((input, key) => {
    if (!/^[yn]/i.test(input) && !key.return && !key.escape) return;
    const agreed = /^y/i.test(input);
    setAnswer(agreed);
    ending.done(agreed);
  });
  return (
    <Lines
      lines={
        answer === undefined
          ? [`${asked(question)} ${style.dim('(y/N)')}`, ...help]
          : [answered(question, answer ? 'yes' : 'no')]
      }
    />
  );
}

export function TextPrompt({
  question,
  notes,
  fallback = '',
  hidden,
  check,
  ending,
}: TextQuestion & { ending: Ending<string> }): ReactElement {
  const [{ text, problem, isDone }, setState] = useState<{ text: string; problem?: string; isDone?: boolean }>({
    text: '',
  });
  const [{ columns }, help] = [useSize(), useNotes(notes)];
  useInput((input, key) => {
    // A paste may bring its line ending along. Keys can come faster than frames, so each builds on the last state.
    const submits = key.return || /[\r\n]$/.test(input);
    setState((state) => {
      const typed = state.isDone ? state.text : edited(state.text, input, key);
      if (!submits || state.isDone) return { text: typed, isDone: state.isDone };
      const answer = typed.trim() || fallback;
      const wrong = check?.(answer);
      if (wrong === undefined) queueMicrotask(() => ending.done(answer));
      return { text: wrong === undefined ? answer : typed, problem: wrong, isDone: wrong === undefined };
    });
  });
  if (isDone) return <Lines lines={[answered(question, text === '' ? 'skipped' : hidden ? 'set' : oneLine(text))]} />;
  const shown = (hidden ? '•'.repeat(Math.min(text.length, 24)) : text).slice(-(columns - 6));
  const entry = `  ${style.cyan('›')} ${shown}${style.inverse(' ')}${text === '' ? style.dim(fallback) : ''}`;
  return <Lines lines={[asked(question), ...help, entry, ...(problem ? [style.red(`  ${problem}`)] : [])]} />;
}

export function ChoicePrompt({
  question,
  notes,
  choices,
  chosen,
  ending,
}: ChoiceQuestion & { ending: Ending<string[]> }): ReactElement {
  const [{ at, picked, isDone }, setState] = useState({ at: 0, picked: chosen ?? [], isDone: false });
  const [{ rows }, help] = [useSize(), useNotes(notes)];
  useInput((input, key) =>
    setState((state) => {
      const value = choices[state.at]?.value ?? '';
      if (state.isDone) return state;
      if (key.return) {
        const answer = choices
          .map((each) => each.value)
          .filter((each) => (chosen ? state.picked.includes(each) : each === value));
        queueMicrotask(() => ending.done(answer));
        return { ...state, picked: answer, isDone: true };
      }
      if (input !== ' ') return { ...state, at: moved(state.at, choices.length, 5, input, key) ?? state.at };
      return {
        ...state,
        picked: state.picked.includes(value) ? state.picked.filter((each) => each !== value) : [...state.picked, value],
      };
    }),
  );
  if (isDone) return <Lines lines={[answered(question, picked.join(', ') || 'none')]} />;
  const lines = table(
    choices.map(({ value, summary }, index) => {
      const box = chosen ? `${picked.includes(value) ? style.green('◉') : '○'} ` : '';
      return [index === at ? `${style.cyan('❯')} ${box}${style.cyan(value)}` : `  ${box}${value}`, style.dim(summary)];
    }),
  );
  const room = Math.max(3, rows - 4 - help.length);
  const first = Math.max(0, at - room + 1);
  const keys = style.dim(`  ↑↓ move${chosen ? ', space to choose' : ''}, enter to go on`);
  return <Lines lines={[asked(question), ...help, ...lines.slice(first, first + room), keys]} />;
}
