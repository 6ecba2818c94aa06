import type { RunRecord, Tokens } from './run';

/** What each kind of token usually costs, as a multiple of a token of input. */
const WEIGHTS: Tokens = { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 };

/**
 * Claude Code says what a run cost only at its end, and a run that never got there must still count as spent.
 * This prices its tokens as those of the first of `others` that used the same model.
 */
export function estimateCost({ tokens, model }: RunRecord, others: readonly RunRecord[]): number | undefined {
  const priced = others.find(
    (run) => run.model === model && run.costUsd && !run.costEstimated && weightOf(run.tokens) > 0,
  );
  if (!tokens || !priced?.costUsd) return undefined;
  return (priced.costUsd * weightOf(tokens)) / weightOf(priced.tokens);
}

function weightOf(tokens: Tokens | undefined): number {
  const kinds = Object.keys(WEIGHTS) as (keyof Tokens)[];
  return kinds.reduce((sum, kind) => sum + (tokens?.[kind] ?? 0) * WEIGHTS[kind], 0);
}
