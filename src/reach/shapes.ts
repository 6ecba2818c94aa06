// The events that can arrive from a source, from what its plugin declares.
import { KIND } from '../engine/conditions';
import { SYSTEM_KINDS, SYSTEM_SOURCE } from '../graph/address';
import { EVENT_TYPES } from '../graph/event';
import { findNode, type Graph, nodesOf } from '../graph/graph';
import { SESSION_KINDS } from '../sdk/agents/lifecycle';
import { sessionShapes, TOOL_SHAPE } from '../sdk/agents/lifecycle-shapes';
import type { Catalog } from '../sdk/catalog';
import { all, any, type Formula, literal, not } from '../sdk/meaning/formula';
import {
  ABSENT,
  ANY_BODY,
  ANY_MAP,
  type Arrival,
  type EventShape,
  type Field,
  oneOf,
  optional,
  requestsOf,
  TEXT,
} from '../sdk/meaning/shape';
import { isFoundBy, isLike, isOneOf } from '../sdk/meaning/value-tests';
import { AS_ARRIVED } from '../sdk/meaning/view';
import type { Variables } from './variables';

/** The event reports an agent's use of a tool. */
export const IS_TOOL_EVENT = literal({ key: 'tool event' });
/** A wake of the route that is looking at the event led to it. */
export const IS_OWN_OUTPUT = literal({ key: 'own output' });

/** The events of one declared shape that arrive in one way. */
export interface Shape {
  source: string;
  declared: EventShape;
  arrival: Arrival;
  /** The whole event. */
  events: Field;
  /** What the source's config asks of them. */
  emits: Formula;
  /** All that holds for them and that `events` cannot say. */
  rule: Formula;
  /** Equal in two shapes only if the rest of the config selects the same events. */
  selection: string;
}

/** `envelop` keeps a kind to one line. */
const KIND_TEXT: Field = { ...TEXT, format: isFoundBy(/^.+$/, 'other') };
const ANY_KIND: Field = { ...optional(TEXT), format: isFoundBy(/^.*$/, 'other') };
const TRUE = oneOf(true);
const TRUST: Record<Arrival, Record<'verified' | 'local', Field>> = {
  polled: { verified: ABSENT, local: ABSENT },
  signed: { verified: TRUE, local: optional(TRUE) },
  unsigned: { verified: ABSENT, local: ABSENT },
  local: { verified: ABSENT, local: TRUE },
};

const SYSTEM_SHAPES: EventShape[] = [
  ...sessionShapes(SYSTEM_KINDS.filter((kind) => SESSION_KINDS.includes(kind))),
  {
    kinds: SYSTEM_KINDS.filter((kind) => !SESSION_KINDS.includes(kind)),
    provenance: { platform: oneOf('orgloop'), author_type: oneOf('system') },
    payload: ANY_MAP,
  },
  TOOL_SHAPE,
];
/** A third party's source may emit anything, and may take requests. */
const UNKNOWN_SHAPES: EventShape[] = [
  { kinds: ['*'], payload: ANY_BODY },
  { kinds: ['tool.*'], payload: ANY_BODY, tool: true, kindPart: TOOL_SHAPE.kindPart },
];
const EVERY_ARRIVAL: Arrival[] = ['unsigned', 'signed', 'local'];

interface Surroundings {
  graph: Graph;
  plugins: Catalog;
  variables: Variables;
  /** The hook namespaces that the graph's sources name. */
  taken: readonly string[];
}

export async function shapesOf(source: string, { graph, plugins, variables, taken }: Surroundings): Promise<Shape[]> {
  const spec = findNode(graph, 'source', source);
  const definition = spec && plugins.find('source', spec.plugin);
  let declared = UNKNOWN_SHAPES.map((shape): EventShape => ({ ...shape, selection: spec?.config }));
  let arrivals = EVERY_ARRIVAL;
  if (source === SYSTEM_SOURCE) {
    // What a third party's actor reports comes from this source too.
    const hasThirdParty = nodesOf(graph, 'actor').some(({ plugin }) => !plugins.find('actor', plugin));
    declared = [...SYSTEM_SHAPES, ...(hasThirdParty ? UNKNOWN_SHAPES : [])].map((shape) => ({
      ...shape,
      caused: true,
    }));
    arrivals = ['polled'];
  } else if (spec && definition?.shapes) {
    const { poll, push } = definition.intake(spec.config);
    declared = await definition.shapes(spec.config, taken);
    arrivals = [...(poll ? (['polled'] as const) : []), ...requestsOf(push)];
  }
  return declared.flatMap((shape) => {
    const emits = all([isOfKind(shape.kinds), not(isOfKind(shape.exceptKinds ?? [])), shape.where ?? true]);
    const selection = variables.identify([spec?.plugin, shape.selection]);
    return (shape.arrivals ?? arrivals).map((arrival): Shape => {
      // Any request may name the wake that led to it.
      const mayBeOwn = shape.caused || arrival !== 'polled';
      const rule = all([emits, shape.tool ? IS_TOOL_EVENT : not(IS_TOOL_EVENT), mayBeOwn || not(IS_OWN_OUTPUT)]);
      return { source, declared: shape, arrival, events: eventsOf(source, shape, arrival), emits, rule, selection };
    });
  });
}

export function isOfKind(kinds: readonly string[]): Formula {
  if (kinds.includes('*')) return true;
  const plain = kinds.filter((kind) => !kind.includes('*'));
  const tests = [
    ...(plain.length > 0 ? [isOneOf(plain)] : []),
    ...kinds.filter((kind) => kind.includes('*')).map(isLike),
  ];
  return any(tests.map((test) => AS_ARRIVED.test(KIND, test)));
}

function eventsOf(source: string, { type, provenance, payload }: EventShape, arrival: Arrival): Field {
  const open = provenance === undefined;
  const platform_event = open ? ANY_KIND : KIND_TEXT;
  return {
    types: ['map'],
    open,
    fields: {
      id: TEXT,
      timestamp: TEXT,
      trace_id: TEXT,
      source: oneOf(source),
      type: open ? oneOf(...EVENT_TYPES) : oneOf(type ?? 'resource.changed'),
      provenance: {
        types: ['map'],
        open,
        fields: { platform: TEXT, platform_event, ...provenance, ...TRUST[arrival] },
      },
      payload,
    },
  };
}
