import { splitPath } from '../../base/dot-path';
import type { WebhookSourceConfig } from '../../generated/source-webhook';
import { isGeneric } from '../../sdk/hooks/presets';
import { ANY_BODY, type EventShape, MAYBE_BOT, oneOf, optional, TEXT } from '../../sdk/meaning/shape';

export function shapesOf({ preset = 'default', event_type_field }: WebhookSourceConfig): EventShape[] {
  const isPlain = isGeneric(preset);
  return [
    {
      kinds: ['*'],
      provenance: {
        platform: oneOf('webhook'),
        ...(!isPlain && { author: optional(TEXT) }),
        ...(preset === 'slack' && MAYBE_BOT),
      },
      payload: ANY_BODY,
      selection: { preset: isPlain ? 'default' : preset, event_type_field },
      kindField: isPlain ? ['payload', ...splitPath(event_type_field)] : undefined,
    },
  ];
}
