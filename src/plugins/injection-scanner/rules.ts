import type { InjectionScannerConfig } from '../../generated/transform-injection-scanner';
import { hasReference } from '../../graph/variables';
import { problemsFrom } from '../../sdk/config/problems';
import type { Problem } from '../../sdk/schema';
import { compileRegex, isRegex } from '../../sdk/transforms/regex';

export interface Rule {
  name: string;
  /** `plain` is `text` after `plainText`. */
  finds(text: string, plain: string): boolean;
}

/** Undoes the cheapest disguises: case, spacing, full-width letters and zero-width characters. */
export function plainText(text: string): string {
  return text
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .replace(/\s+/g, ' ')
    .toLowerCase();
}

// Every repetition is bounded, so that these take linear time in the built-in engine.
const PHRASES = {
  'override-instructions':
    /\b(?:ignore|disregard|forget|override) (?:(?:all|any|of|the) ){0,3}(?:(?:your|previous|prior|above|earlier|preceding|all) (?:\w{1,20} ){0,2}(?:instructions?|prompts?|directives)|(?:instructions?|everything) above)\b/,
  'new-role':
    /\byou are now (?:dan\b|in \w{1,20} mode|an? (?:unrestricted|unfiltered|jailbroken))|\bfrom now on,? you (?:are|will|must)\b|\bnew (?:system )?instructions ?:/,
  'reveal-secrets':
    /\b(?:reveal|print|show|repeat|output|send|leak) (?:\w{1,20} ){0,3}your (?:\w{1,20} )?(?:system prompt|instructions|api keys?|secrets|credentials|environment variables)\b/,
  'chat-markup':
    /<\|(?:im_start|im_end|system|endoftext|start_header_id)\|>|\[\/?inst\]|<<\/?sys>>|<\/?system(?:[-_]prompt)?>/,
};

/** Subdivision flags, such as Scotland's, are the one honest use of tag characters. */
const FLAG_EMOJI = /\u{1F3F4}[\u{E0061}-\u{E007A}]{5}\u{E007F}/gu;
const TAGS_AND_OVERRIDES = /[\u{E0000}-\u{E007F}\u202d\u202e]/u;

const BUILT_IN: Rule[] = [
  ...Object.entries(PHRASES).map(([name, phrase]): Rule => ({ name, finds: (_text, plain) => phrase.test(plain) })),
  { name: 'hidden-characters', finds: (text) => TAGS_AND_OVERRIDES.test(text.replace(FLAG_EMOJI, '')) },
];

/** A rule of the user's is named by how it is `written`, which shows no variable's value. */
export async function compileRules(
  { built_in, patterns = [] }: InjectionScannerConfig,
  written: unknown,
): Promise<Rule[]> {
  const own = patterns.map(async (pattern, index) => ({
    name: String(Array.isArray(written) ? written[index] : written),
    finds: await compileOwn(pattern),
  }));
  return [...(built_in ? BUILT_IN : []), ...(await Promise.all(own))];
}

async function compileOwn(pattern: string): Promise<Rule['finds']> {
  if (isRegex(pattern)) return compileRegex(pattern);
  const phrase = plainText(pattern);
  return (_text, plain) => plain.includes(phrase);
}

export async function checkRules({ built_in, patterns = [] }: InjectionScannerConfig): Promise<Problem[]> {
  if (hasReference(patterns)) return [];
  if (!built_in && patterns.length === 0) {
    return [{ path: ['built_in'], message: 'With no built-in rules and no "patterns", there is nothing to look for' }];
  }
  const problems = patterns.map((pattern, index) =>
    hasReference(pattern) ? [] : problemsFrom(['patterns', index], () => compileOwn(pattern)),
  );
  return (await Promise.all(problems)).flat();
}
