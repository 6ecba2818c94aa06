// Every screen, as a function that resolves when the screen is over.
import chalk from 'chalk';
import type { RouteMap } from '../../services/project/routes';
import { fullScreen, inline } from './present';
import { Progress, type Tracked } from './progress';
import { ChoicePrompt, type ChoiceQuestion, Confirm, type Question, TextPrompt, type TextQuestion } from './prompts';
import { type LiveFeed, Routes } from './routes';
import { Top, type Watch } from './top';

export { ready } from 'yoga-layout';
export { drawReport } from './report';

// Ink's colours would depend on standard output, even for an error. The screens load only where colour is wanted.
chalk.level = 1;

export function confirm(question: Question): Promise<boolean> {
  return inline((ending) => <Confirm {...question} ending={ending} />);
}

export function ask(question: TextQuestion): Promise<string> {
  return inline((ending) => <TextPrompt {...question} ending={ending} />);
}

export function choose(question: ChoiceQuestion): Promise<string[]> {
  return inline((ending) => <ChoicePrompt {...question} ending={ending} />);
}

export function track<Result>(title: string, work: Tracked<Result>, keep = false): Promise<Result> {
  return inline((ending) => <Progress title={title} work={work} ending={ending} />, { keep, keys: false });
}

export function top(watch: Watch): Promise<never> {
  return fullScreen((ending) => <Top watch={watch} ending={ending} />);
}

export function routes(routeMap: RouteMap, feed: LiveFeed): Promise<never> {
  return fullScreen((ending) => <Routes routeMap={routeMap} feed={feed} ending={ending} />);
}
