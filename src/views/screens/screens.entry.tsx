// Every screen, as a function that resolves when the screen is over.
import { present } from './kit';
import { Progress, type Tracked } from './progress';
import { ChoicePrompt, type ChoiceQuestion, Confirm, type Question, TextPrompt, type TextQuestion } from './prompts';
import { Top, type Watch } from './top';

export function confirm(question: Question): Promise<boolean> {
  return present((ending) => <Confirm {...question} ending={ending} />, { keep: true });
}

export function ask(question: TextQuestion): Promise<string> {
  return present((ending) => <TextPrompt {...question} ending={ending} />, { keep: true });
}

export function choose(question: ChoiceQuestion): Promise<string[]> {
  return present((ending) => <ChoicePrompt {...question} ending={ending} />, { keep: true });
}

export function track<Result>(title: string, work: Tracked<Result>, keep = false): Promise<Result> {
  return present((ending) => <Progress title={title} work={work} ending={ending} />, { keep });
}

export function top(watch: Watch): Promise<void> {
  return present((ending) => <Top watch={watch} ending={ending} />, { full: true });
}
