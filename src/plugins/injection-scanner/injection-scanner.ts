import { joinPath, readPath, splitPath, withPath } from '../../base/dot-path';
import { oneLine } from '../../base/text';
import type { InjectionScannerConfig } from '../../generated/transform-injection-scanner';
import type { OrgEvent } from '../../graph/event';
import type { Transform, TransformSetup } from '../../sdk/transform';
import { compileRules, plainText } from './rules';

export const FLAG = splitPath('metadata.injection');

export async function createInjectionScanner(
  config: InjectionScannerConfig,
  { written }: TransformSetup,
): Promise<Transform> {
  const rules = await compileRules(config, written.patterns);
  const fields = config.fields.map(splitPath);

  /** The first field in which each rule finds something. */
  function scan(event: OrgEvent): { rule: string; field: string }[] {
    const found = new Map<string, string>();
    const visit = (value: unknown, steps: string[]): void => {
      if (typeof value === 'string') {
        const plain = plainText(value);
        for (const { name, finds } of rules) {
          if (!found.has(name) && finds(value, plain)) found.set(name, oneLine(joinPath(steps), 100));
        }
      } else if (typeof value === 'object' && value !== null) {
        for (const [key, member] of Object.entries(value)) {
          // An agent reads the keys too.
          if (!Array.isArray(value)) visit(key, steps);
          steps.push(key);
          visit(member, steps);
          steps.pop();
        }
      }
    };
    for (const path of fields) visit(readPath(event, path), [...path]);
    return [...found].map(([rule, field]) => ({ rule, field }));
  }

  return {
    apply(event) {
      const findings = scan(event);
      if (findings.length === 0) return { action: 'pass' };
      const reason = `possible prompt injection: ${findings.map(({ rule, field }) => `${rule} in ${field}`).join(', ')}`;
      if (config.action !== 'flag') return { action: config.action, reason };
      return { action: 'pass', reason, event: withPath(event, FLAG, { flagged: true, findings }) };
    },
  };
}
