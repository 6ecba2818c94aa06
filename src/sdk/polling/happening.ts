import type { Emission } from '../../graph/event';

/**
 * A name for what happened, the same from a poll and from a webhook. There is none if a part is missing, since two
 * different events might then get the same name.
 */
export function identify(...parts: unknown[]): Pick<Emission, 'happening' | 'deliveryId'> {
  if (parts.some((part) => part === undefined || Number.isNaN(part))) return {};
  const happening = parts.join(':');
  return { happening, deliveryId: happening };
}

export function secondsOf(time: string | null | undefined): number {
  return Math.floor(Date.parse(time ?? '') / 1000);
}
