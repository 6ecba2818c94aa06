// The file that `plan --out` writes, and `apply` and `show` read. Like a graph, it holds no secret.

import { digest } from '../base/digest';
import { UserError } from '../base/errors';
import { isObject, parseOwnJson, stringifyJson } from '../base/json';
import { parseLargeJson } from '../base/large-json';
import { replayOfFormat1 } from '../graph/format-1';
import type { Plan } from './plan';
import { identifyRisks } from './risks';

const FORMAT_VERSION = 2;

export function savePlan(plan: Plan): string {
  const body = stringifyJson(plan);
  return `{"orgloop_plan":${FORMAT_VERSION},"checksum":"${digest(body)}","plan":${body}}\n`;
}

export function looksLikePlan(text: string): boolean {
  return /^\{\s*"orgloop_plan"/.test(text);
}

/** `name` is the file's, for messages. */
export function restorePlan(text: string, name: string): Plan {
  const refusal = (why: string): UserError =>
    new UserError('bad-plan', `${name} ${why}`, 'Make one with "orgloop plan --out FILE".');
  if (text.includes('\0')) throw refusal('is not UTF-8 text');
  // This is checked before parsing, since a file that is no plan may be huge.
  if (!looksLikePlan(text.trimStart())) throw refusal('is not a saved plan');
  let saved: unknown;
  try {
    saved = parseLargeJson(text, name, parseOwnJson);
  } catch (error) {
    throw error instanceof SyntaxError ? refusal('is not a saved plan, or was cut short') : error;
  }
  if (!isObject(saved) || !isObject(saved.plan) || !('orgloop_plan' in saved)) throw refusal('is not a saved plan');
  const format = saved.orgloop_plan;
  if (format !== 1 && format !== FORMAT_VERSION) throw refusal('was saved by a later version of orgloop');
  // After an edit, what `show` says and what `apply` does could differ.
  if (saved.checksum !== digest(stringifyJson(saved.plan))) throw refusal('has been changed since it was saved');
  const plan = saved.plan as unknown as Plan;
  return format === 1 ? fromFormat1(plan) : plan;
}

/** Format 1 gave its risks no ids, and its replay's reasons in words. It had no wake limits or new variables. */
function fromFormat1(plan: Plan): Plan {
  const risks = identifyRisks(plan.risks.map((risk) => ({ ...risk, identity: risk.message })));
  return { ...plan, risks, wakeLimits: [], newVariables: [], replay: plan.replay && replayOfFormat1(plan.replay) };
}
