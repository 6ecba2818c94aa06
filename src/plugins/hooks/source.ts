import { digest } from '../../base/digest';
import { type Path, splitPath } from '../../base/dot-path';
import { shorten } from '../../base/text';
import type { HooksConfig } from '../../generated/source-hooks';
import type { Emission } from '../../graph/event';
import { readAnyBody } from '../../sdk/hooks/body';
import { isGeneric } from '../../sdk/hooks/presets';
import { replyWithIds, resultOf, Sender, textAt } from '../../sdk/hooks/sender';
import type { PluginContext } from '../../sdk/plugin';
import { HookRefusal, type Source } from '../../sdk/source';
import { cloudEventsIn } from './cloudevents';
import { NAMESPACE, NAMESPACE_RULE, type NamespaceRules, presetOf } from './namespace';

interface Rules {
  sender: Sender;
  /** A service's preset knows its sender's bodies; anyone else may send any kind. */
  takesAnyBody: boolean;
  kindField: Path;
}

const LONGEST_KIND = 200;

export function createSource(config: HooksConfig, { clock }: PluginContext): Source {
  function rulesOf(name: string, own?: NamespaceRules): Rules {
    const { secret = config.secret, event_type_field = config.event_type_field, signature } = own ?? {};
    const preset = presetOf(name, own);
    return {
      sender: new Sender({ preset, secret, signature }, clock),
      takesAnyBody: isGeneric(preset),
      kindField: splitPath(event_type_field),
    };
  }
  const unlisted = config.open ? rulesOf('') : undefined;
  const listed = new Map(Object.entries(config.namespaces ?? {}).map(([name, own]) => [name, rulesOf(name, own)]));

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

      const lines = sender.readLines(request);
      if (lines) {
        const events = lines.map((line) =>
          emission(line.payload, textAt(line.payload, kindField), line.deliveryId, {}),
        );
        return { events, verified, reply: replyWithIds };
      }
      const body = takesAnyBody ? await readAnyBody(request) : sender.read(request);
      // Not under a service's preset, where unsigned `ce-` headers could give a replayed request a new id and kind.
      const cloudEvents = takesAnyBody && cloudEventsIn(request, body);
      if (!cloudEvents) {
        const particulars = sender.describe(request, body);
        const event = emission(body, particulars.kind ?? textAt(body, kindField), particulars.deliveryId, {});
        return resultOf(particulars, event, verified);
      }
      return {
        events: cloudEvents.map(({ attributes, data }) =>
          emission(data, attributes.type, `${attributes.source}\n${attributes.id}`, { cloudevent: attributes }),
        ),
        verified,
        reply: replyWithIds,
      };
    },
  };
}
