import type { HooksConfig } from '../../generated/source-hooks';
import { isGeneric } from '../../sdk/hooks/presets';
import { pushIntake } from '../../sdk/hooks/push';
import {
  ANY_BODY,
  ANY_MAP,
  type EventShape,
  type Field,
  type Fields,
  MAYBE_BOT,
  oneOf,
  optional,
  requestsOf,
  TEXT,
} from '../../sdk/meaning/shape';
import { isFoundBy } from '../../sdk/meaning/value-tests';
import { NAMESPACE, type NamespaceRules, presetOf } from './namespace';

/** Each namespace has its own secret, and so its own shape. */
export function shapesOf(config: HooksConfig, taken: readonly string[]): EventShape[] {
  function shapeOf(namespace: Field, rules?: NamespaceRules, name = ''): Omit<EventShape, 'kinds'> {
    const { secret = config.secret, event_type_field = config.event_type_field } = rules ?? {};
    // Generic presets differ only in their signatures, and make the same events.
    const preset = isGeneric(presetOf(name, rules)) ? 'default' : presetOf(name, rules);
    const sender: Fields = preset === 'default' ? { cloudevent: optional(ANY_MAP) } : { author: optional(TEXT) };
    return {
      provenance: { platform: oneOf('hooks'), namespace, ...sender, ...(preset === 'slack' && MAYBE_BOT) },
      payload: ANY_BODY,
      selection: { preset, event_type_field },
      arrivals: requestsOf(pushIntake({ secret }).push),
    };
  }

  const listed = Object.entries(config.namespaces ?? {}).map(([name, rules]) => ({
    ...shapeOf(oneOf(name), rules, name),
    kinds: [`${name}.*`],
  }));
  if (config.open === false) return listed;
  const unlisted: EventShape = {
    ...shapeOf({ ...TEXT, format: isFoundBy(NAMESPACE, 'other') }),
    kinds: ['*.*'],
    exceptKinds: taken.map((name) => `${name}.*`),
    kindPart: { field: 'namespace', of: (kind) => kind.split('.')[0] ?? '', kinds: (name) => `${name}.*` },
  };
  return [...listed, unlisted];
}
