import { digest } from '../../base/digest';
import { type Path, splitPath } from '../../base/dot-path';
import { shorten } from '../../base/text';
import type { HooksConfig } from '../../generated/source-hooks';
import type { Emission } from '../../graph/event';
import { readAnyBody } from '../../sdk/hooks/body';
import { isPresetName, type PresetName, Sender, textAt } from '../../sdk/hooks/sender';
import type { PluginContext } from '../../sdk/plugin';
import { HookRefusal, type Source } from '../../sdk/source';
import { cloudEventsIn } from './cloudevents';
import { NAMESPACE, NAMESPACE_RULE } from './namespace';

interface Rules {
  sender: Sender;
  /** A preset knows its sender's bodies; anyone else may send any kind. */
  takesAnyBody: boolean;
  kindField: Path;
}

const LONGEST_KIND = 200;

export function createSource(config: HooksConfig, { clock }: PluginContext): Source {
  const rulesOf = (preset: PresetName, secret = config.secret, kindField = config.event_type_field): Rules => ({
    sender: new Sender({ preset, secret }, clock),
    takesAnyBody: preset === 'default',
    kindField: splitPath(kindField),
  });
  const unlisted = config.open ? rulesOf('default') : undefined;
  const listed = new Map(
    Object.entries(config.namespaces ?? {}).map(([name, own]) => [
      name,
      rulesOf(own?.preset ?? (isPresetName(name) ? name : 'default'), own?.secret, own?.event_type_field),
    ]),
  );

  return {
    async receive(request) {
      const [namespace, ...kindPath] = request.path;
      if (namespace === undefined)
        throw new HookRefusal(404, 'Post to /hooks/<namespace> or /hooks/<namespace>/<kind>');
      if (!NAMESPACE.test(namespace)) throw new HookRefusal(404, NAMESPACE_RULE);
      const rules = listed.get(namespace) ?? unlisted;
      if (!rules) throw new HookRefusal(404, 'This source does not take that namespace');

      const { sender, takesAnyBody, kindField } = rules;
      const verified = sender.verify(request);
      const body = takesAnyBody ? await readAnyBody(request) : sender.read(request);
      const { kind, deliveryId, author, handshake } = sender.describe(request, body);
      if (handshake) return { events: [], verified, reply: () => handshake };

      const emission = (
        payload: unknown,
        ownKind: string | undefined,
        id: string | undefined,
        more: object,
      ): Emission => ({
        provenance: {
          platform: 'hooks',
          platform_event: `${namespace}.${shorten(kindPath.join('.') || ownKind || 'event', LONGEST_KIND)}`,
          namespace,
          ...more,
        },
        payload,
        // Each namespace has senders of its own, and an unsigned one must not use up the ids of a signed one.
        deliveryId: id && `${namespace} ${digest(id)}`,
      });
      // Not under a preset, where unsigned `ce-` headers could give a replayed request a new id and kind.
      const cloudEvents = takesAnyBody && cloudEventsIn(request, body);
      if (!cloudEvents) {
        const event = emission(body, kind ?? textAt(body, kindField), deliveryId, author ? { author } : {});
        return { events: [event], verified };
      }
      return {
        events: cloudEvents.map(({ attributes, data }) =>
          emission(data, attributes.type, `${attributes.source}\n${attributes.id}`, { cloudevent: attributes }),
        ),
        verified,
        reply: (ids) => ({ ok: true, event_id: ids[0], event_ids: ids }),
      };
    },
  };
}
