// How the events that reach each actor differ between two graphs, as plain data.
import type { JsonObject } from '../base/json';
import type { EventType } from './event';

/** An event in the form that a route test takes. */
export interface ExampleEvent {
  source: string;
  type: EventType;
  provenance: JsonObject;
  payload: unknown;
  /** A wake of this route led to it. */
  caused_by?: string;
}

/** A field that matters in an example. Besides the event's own, there are `unsigned` and `caused_by`. */
export interface Trait {
  field: string;
  /** Absent if the example lacks the field. */
  value?: unknown;
  /** All that matters is that it is none of these. */
  except?: unknown[];
}

/** An event that the engine has been seen to deliver on one side only. */
export interface Example {
  /** Absent if no event was found that the steps in `assumes` let through. */
  event?: ExampleEvent;
  /** The route that delivers it. */
  route: string;
  traits: Trait[];
  /** The unchanged opaque transforms that were taken to pass it. */
  assumes: string[];
}

/** Why a question about reach has no answer. */
export type Obstacle =
  /** A transform whose meaning is not known, such as a script or a jq program. */
  | { code: 'step'; transform: string }
  | { code: 'variable'; name: string }
  /** Conditions on this field that cannot be decided together. */
  | { code: 'field'; field: string }
  /** The source is set to watch other things, and which events that brings is not known. */
  | { code: 'source' }
  /** The bound on work was passed. */
  | { code: 'work' };

/** The events that an actor gains, or those that it loses. */
export interface Shift {
  /** The routes that deliver them: for a gain those of the new graph, and for a loss those of the old one. */
  routes: string[];
  /** Empty if the shift can be neither shown nor ruled out. */
  examples: Example[];
  /** There are other examples than these. */
  more: boolean;
  /** What stands in the way on the routes that have no example. */
  obstacles: Obstacle[];
}

export interface Gain extends Shift {
  /** Those of `routes` that the old graph has too, under this name or the one that they moved from. */
  existingRoutes: string[];
  /** The old graph has some route from this source to this actor. */
  wasRouted: boolean;
  /** Some of the events may have `provenance.author_type` "external". */
  strangers: boolean;
  /** Some of the events may come in a request that no signature vouches for. */
  unsigned: boolean;
}

/** A source and an actor between which the events are not the same. */
export interface ReachChange {
  actor: string;
  source: string;
  /** `unknown` if a shift has no example. */
  verdict: 'wider' | 'narrower' | 'different' | 'unknown';
  /** Absent if it is proved that the actor gains nothing. */
  gain?: Gain;
  /** Absent if it is proved that the actor loses nothing. */
  loss?: Shift;
}

/** Plans and policies both say this, and a policy's violation is put into words below the views. */
export function obstacleText(obstacle: Obstacle): string {
  switch (obstacle.code) {
    case 'step':
      return `what transform.${obstacle.transform} lets through is not known`;
    case 'variable':
      return `it depends on the value of ${obstacle.name}`;
    case 'field':
      return `the conditions on ${obstacle.field} cannot be decided together`;
    case 'source':
      return 'the source is set to bring other events';
    case 'work':
      return 'deciding it would pass the bound on work';
  }
}
