const DATE = /(?<date>\d{4}-\d\d-\d\d)/.source;
const TIME = /(?<minute>\d\d:\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d{1,12}))?)?/.source;
const ZONE = /(?:Z|UTC|GMT|(?<hours>[+-]\d\d)(?::?(?<minutes>\d\d))?(?: UTC)?)/.source;
const INSTANT = new RegExp(`^${DATE}[T ]${TIME} ?(?<zone>${ZONE})?$`, 'i');

/** Why a text is not a point in time, in words that follow the text. */
export type NotAnInstant = 'is not a date and time' | 'has no time zone' | 'is not on the calendar';

export const INSTANT_HELP = 'Write it as in 2030-01-07T09:00:00Z or 2030-01-07 10:00:00+01:00.';

/**
 * Milliseconds since 1970, from ISO 8601 or the forms that databases and `git log` print. `Date.parse` alone would take
 * a time without a zone as this machine's, and 30 February as a day in March.
 */
export function readInstant(text: string): number | NotAnInstant {
  const groups = INSTANT.exec(text.trim())?.groups;
  if (!groups) return 'is not a date and time';
  const { date, minute, second = '00', fraction = '0', zone, hours = '+00', minutes = '00' } = groups;
  if (zone === undefined) return 'has no time zone';
  const at = Date.parse(`${date}T${minute}:${second}.${fraction}${hours}:${minutes}`);
  const exists = !Number.isNaN(at) && new Date(`${date}T00:00Z`).toISOString().startsWith(`${date}`);
  return exists ? at : 'is not on the calendar';
}
