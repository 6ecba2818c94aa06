import type { Emission } from '../../graph/event';

/** A name for what happened that polls and webhooks both arrive at. None if a part is missing, lest two be merged. */
export function identify(...parts: unknown[]): Pick<Emission, 'happening' | 'deliveryId'> {
  if (parts.some((part) => part === undefined || Number.isNaN(part))) return {};
  const happening = parts.join(':');
  return { happening, deliveryId: happening };
}

export function secondsOf(time: string | null | undefined): number {
  return Math.floor(Date.parse(time ?? '') / 1000);
}
