// How a source tells reach which events it can emit.
import type { Path } from '../../base/dot-path';
import type { EventType } from '../../graph/event';
import type { Formula } from './formula';
import type { ValueTest } from './value-tests';

export type FieldType = 'absent' | 'null' | 'boolean' | 'integer' | 'number' | 'text' | 'list' | 'map';

export interface Field {
  /** Examples take the first. */
  types: readonly FieldType[];
  /** The only texts, numbers and booleans that it can be. */
  values?: readonly unknown[];
  /** What each of its texts passes. */
  format?: ValueTest;
  /** Of a map. Absent if nothing is known of them. */
  fields?: Fields;
  /** The map may have others than `fields`. */
  open?: boolean;
  /** Of a list. */
  item?: Field;
}

export type Fields = Readonly<Record<string, Field>>;

/** How an event came: by the daemon's own doing, or in a request. `local` is an unsigned one from `orgloop hook`. */
export type Arrival = 'polled' | 'signed' | 'unsigned' | 'local';

/** Some of a source's events. All its shapes together must hold every event that it can emit. */
export interface EventShape {
  /** Their `platform_event`, where `*` stands for any text. */
  kinds: readonly string[];
  exceptKinds?: readonly string[];
  /** Default: `resource.changed`. */
  type?: EventType;
  /** Apart from `platform_event`, `verified` and `local`. Absent if anything is possible. */
  provenance?: Fields;
  payload: Field;
  /** What the config asks of them besides. */
  where?: Formula;
  /** The rest of the config that decides which of them come. Once it changes, reach cannot compare them. */
  selection?: unknown;
  /** Default: all that the source's `intake` allows. */
  arrivals?: readonly Arrival[];
  /** They report an agent's use of a tool. */
  tool?: boolean;
  /** Even when polled, they may name the wake that led to them. */
  caused?: boolean;
  /** A field of the provenance that repeats a part of the kind. */
  kindPart?: { field: string; of(kind: string): string; kinds(value: string): string };
  /** Where a sender puts the kind. */
  kindField?: Path;
}

/** The requests that get in, given a source's `intake`. */
export function requestsOf(push: 'signed' | 'unsigned' | undefined): Arrival[] {
  if (push === 'unsigned') return ['unsigned', 'local'];
  return push ? [push] : [];
}

export const TEXT: Field = { types: ['text'] };
export const INTEGER: Field = { types: ['integer'] };
export const BOOLEAN: Field = { types: ['boolean'] };
export const ANY_MAP: Field = { types: ['map'] };
/** Any JSON. */
export const ANY_BODY: Field = { types: ['map', 'text', 'number', 'boolean', 'null', 'list'] };
export const ANYTHING: Field = { types: ['absent', ...ANY_BODY.types] };
export const ABSENT: Field = { types: ['absent'] };

export function oneOf(...values: readonly (string | number | boolean)[]): Field {
  return { types: ['text', 'number', 'boolean'], values };
}

export function optional(field: Field): Field {
  return { ...field, types: ['absent', ...field.types] };
}

/** What a service sends as it is, and may leave out or send as null. */
export function nullable(field: Field): Field {
  return { ...field, types: [...field.types, 'null', 'absent'] };
}

export function listOf(item: Field): Field {
  return { types: ['list'], item };
}

export function mapOf(fields: Fields): Field {
  return { types: ['map'], fields };
}

export function openMapOf(fields: Fields): Field {
  return { types: ['map'], fields, open: true };
}

export const AUTHOR_TYPE = oneOf('external', 'team_member', 'bot', 'unknown');
/** Of a sender that tells bots from the rest, and no more. */
export const MAYBE_BOT: Fields = { author_type: optional(oneOf('bot')) };
