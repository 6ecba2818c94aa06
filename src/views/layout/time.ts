import { describeDuration } from '../../base/units';

/** `3m 20s ago`, `in 5s`, or `just now` and `now` within a second. */
export function relative(at: number, now: number): string {
  const apart = Math.abs(now - at);
  if (apart < 1000) return at < now ? 'just now' : 'now';
  return at < now ? `${describeDuration(apart)} ago` : `in ${describeDuration(apart)}`;
}

/** In the local time zone: `2030-01-07 09:30:00`. */
export function localTime(at: number): string {
  return utcTime(at - new Date(at).getTimezoneOffset() * 60_000);
}

export function utcTime(at: number): string {
  return new Date(at).toISOString().slice(0, 19).replace('T', ' ');
}
