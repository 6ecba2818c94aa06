import { hash } from 'node:crypto';
import { readPath, splitPath } from '../../base/dot-path';
import { canonicalJson } from '../../base/json';
import { describeDuration, parseDuration } from '../../base/units';
import type { DedupConfig } from '../../generated/transform-dedup';
import type { OrgEvent } from '../../graph/event';
import type { Transform, TransformSetup } from '../../sdk/transform';

type Passed = [eventId: string, at: number];

export function createDedup(config: DedupConfig, { written }: TransformSetup): Transform {
  const fields = (config.key ?? config.fields ?? []).toSorted();
  const paths = fields.map(splitPath);
  const windowMs = parseDuration(config.window);
  // The names are part of the identity, so that after a change of `key` old values cannot stand for new ones.
  const names = JSON.stringify(fields);
  const keyAsWritten = [written.key ?? written.fields].flat().join(', ');

  const valuesOf = (event: OrgEvent): unknown[] => paths.map((path) => readPath(event, path));
  const identifies = (values: unknown[]): boolean => values.length > 0 && !values.some(isBlank);

  return {
    memoryKey(event) {
      const values = valuesOf(event);
      let identity = names;
      // Ids tend to count up. Keys that start with them lie together in the store, so a commit writes fewer pages.
      let lead = '';
      for (const value of values) {
        // Senders are loose about whether an id is a number or a string.
        const text = typeof value === 'string' ? value : canonicalJson(value ?? '');
        identity += JSON.stringify(text);
        if (/^\d{1,20}$/.test(text)) lead += `${text}.`;
      }
      if (!identifies(values)) {
        identity += canonicalJson([event.source, event.type, event.provenance.platform_event, event.payload]);
      }
      // 132 bits, which is short to store and still beyond any collision.
      return lead + hash('sha256', identity, 'base64url').slice(0, 22);
    },

    apply(event, { now, remembered }) {
      const [firstId, at] = (remembered as Passed | undefined) ?? ['', Number.NEGATIVE_INFINITY];
      // The window may have been shortened since the first one passed.
      if (now - at >= windowMs) {
        return { action: 'pass', remember: { value: [event.id, now] satisfies Passed, until: now + windowMs } };
      }
      const same = identifies(valuesOf(event)) ? keyAsWritten : 'content';
      const age = describeDuration(now - at);
      return { action: 'drop', reason: `duplicate of ${firstId}, which passed ${age} earlier with the same ${same}` };
    },
  };
}

function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === '';
}
