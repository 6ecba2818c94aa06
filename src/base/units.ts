import { UserError } from './errors';

const MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
const BYTES = { GB: 1024 ** 3, MB: 1024 ** 2, KB: 1024, B: 1 } as const;
const LONGEST_MS = 36_500 * MS.d;

/** `90s` to 90000. */
export function parseDuration(text: string): number {
  const [, count, unit] = /^(\d+)(ms|s|m|h|d)$/.exec(text) ?? [];
  const ms = Number(count) * MS[unit as keyof typeof MS];
  if (ms <= LONGEST_MS) return ms;
  if (unit) throw new UserError('bad-duration', `"${text}" is longer than 100 years`);
  throw new UserError(
    'bad-duration',
    `"${text}" is not a duration`,
    'Write a whole number and one of ms, s, m, h or d, as in 90s or 5m.',
  );
}

/** The one spelling of a duration: the largest unit that divides it. */
export function formatDuration(ms: number): string {
  return ms === 0 ? '0s' : inLargestUnit(ms, MS);
}

/** A length of time rounded for people: `340ms`, `12s`, `3h 5m`. */
export function describeDuration(ms: number): string {
  if (ms < MS.s) return `${Math.max(0, Math.round(ms))}ms`;
  const units = Object.entries(MS).slice(0, -1);
  const first = units.findIndex(([, size]) => ms >= size);
  let left = ms;
  return units
    .slice(first, first + 2)
    .flatMap(([unit, size]) => {
      const count = Math.floor(left / size);
      left -= count * size;
      return count > 0 ? [`${count}${unit}`] : [];
    })
    .join(' ');
}

/** `1.5 MB` to 1572864. */
export function parseSize(text: string): number {
  const [, count, unit] = /^(\d+(?:\.\d+)?) ?([KMG]?B)$/i.exec(text) ?? [];
  const bytes = Math.round(Number(count) * BYTES[unit?.toUpperCase() as keyof typeof BYTES]);
  if (Number.isSafeInteger(bytes)) return bytes;
  throw new UserError('bad-size', `"${text}" is not a size`, 'Write a number and one of B, KB, MB or GB, as in 100MB.');
}

export function formatSize(bytes: number): string {
  return bytes === 0 ? '0B' : inLargestUnit(bytes, BYTES);
}

export interface Rate {
  count: number;
  perMs: number;
}

/** `20/1h` or `100/s`. */
export function parseRate(text: string): Rate {
  const [, count, length, unit] = /^([1-9]\d{0,5})\/([1-9]\d*)?(ms|s|m|h|d)$/.exec(text) ?? [];
  if (count) return { count: Number(count), perMs: parseDuration(`${length ?? 1}${unit}`) };
  throw new UserError(
    'bad-rate',
    `"${text}" is not a rate`,
    'Write a count from 1 to 999999, a slash and a duration, as in 20/1h or 100/s.',
  );
}

export function formatRate({ count, perMs }: Rate): string {
  return `${count}/${formatDuration(perMs)}`;
}

export interface SpendLimit {
  usd: number;
  perMs: number;
}

/** The store keeps what runs cost a little longer than this. */
const LONGEST_SPEND_MS = 90 * MS.d;

/** `$20/1d` or `$0.50/h`. */
export function parseSpend(text: string): SpendLimit {
  const [, amount, length, unit] = /^\$(\d{1,7}(?:\.\d{1,2})?)\/([1-9]\d*)?(s|m|h|d)$/.exec(text) ?? [];
  const usd = Number(amount);
  if (!(usd > 0)) {
    const help = 'Write US dollars above zero, a slash and a duration, as in $20/1d or $2.50/1h.';
    throw new UserError('bad-spend', `"${text}" is not a spending limit`, help);
  }
  const perMs = parseDuration(`${length ?? 1}${unit}`);
  if (perMs > LONGEST_SPEND_MS) throw new UserError('bad-spend', `"${text}" spans more than 90 days`);
  return { usd, perMs };
}

export function formatSpend({ usd, perMs }: SpendLimit): string {
  return `$${usd.toFixed(2).replace(/\.00$/, '')}/${formatDuration(perMs)}`;
}

function inLargestUnit(amount: number, units: Record<string, number>): string {
  const [unit, size] = Object.entries(units).find(([, each]) => amount % each === 0) ?? ['', 1];
  return `${amount / size}${unit}`;
}
