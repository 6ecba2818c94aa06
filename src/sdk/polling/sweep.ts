// One reading of one feed. Each overlaps the last, and ids rather than times decide what is new.
import type { Clock } from '../../base/clock';
import { digest } from '../../base/digest';
import type { Emission } from '../../graph/event';

export interface Window {
  /** All that happened before this time, on the service's clock, has been dealt with. */
  from: number;
  /**
   * What has been dealt with since, as short digests with their times. The daemon also remembers ids, but only for
   * days, and the window of a quiet feed stands still for longer.
   */
  seen: Record<string, number>;
  /** The feed's own, such as ETags. */
  notes?: unknown;
}

export interface Listing<Item> {
  /** Everything that changed since `from`, in any order. Older items and repeats do no harm. */
  pages: AsyncIterable<Item[]>;
  /** The item's id, and when it last changed. */
  stamp(item: Item): [id: unknown, changed: string];
  /** Offers what happened to it. */
  visit(item: Item): Promise<void>;
  /**
   * For items that cost a request to visit. Without this, an item is visited in every reading until its change has
   * settled. With it, once at first and once when it has settled, unless this says that the first visit found all.
   */
  isExplained?(item: Item): boolean;
}

type Built = Emission | Emission[] | undefined;

/** Past either of these, the rest of a backlog is left to the next poll, which follows at once. */
const MOST_ITEMS = 1000;
const MOST_MS = 10_000;

export class Sweep {
  readonly from: number;
  readonly found: { at: number; event: Emission }[] = [];
  /** Saved with the window, also when the feed fails. */
  notes: unknown;
  /** It made progress through a backlog, and more is left. */
  behind = false;
  readonly #seen: Map<string, number>;
  readonly #service: { readonly time: number };
  readonly #overlapMs: number;
  readonly #clock: Clock;
  #reached: number;
  #postponed: number[] = [];

  constructor(window: Window, service: { readonly time: number }, overlapMs: number, clock: Clock) {
    this.from = this.#reached = window.from;
    this.notes = window.notes;
    this.#seen = new Map(Object.entries(window.seen));
    this.#service = service;
    this.#overlapMs = overlapMs;
    this.#clock = clock;
  }

  get window(): Window {
    const from = this.#reached;
    return { from, seen: Object.fromEntries([...this.#seen].filter(([, at]) => at >= from)), notes: this.notes };
  }

  /** Takes what `build` gives, unless it happened before the window or `key` has been taken already. */
  async offer(key: string, time: string | null | undefined, build: () => Built | Promise<Built>): Promise<void> {
    const at = Date.parse(time ?? '');
    if (!(at >= this.from)) return;
    if (!this.#seen.has(short(key))) for (const event of [(await build()) ?? []].flat()) this.found.push({ at, event });
    this.#seen.set(short(key), at);
  }

  /**
   * The item being visited has a change at `time` that is to be emitted later, so the window must not pass that time.
   */
  postpone(time: string): void {
    this.#postponed.push(Date.parse(time));
  }

  /** Visits what changed, oldest first, and only then moves the window. False if any of it is left for later. */
  async read<Item>({ pages, stamp, visit, isExplained }: Listing<Item>): Promise<boolean> {
    let due = new Map<unknown, { item: Item; at: number; version: string }>();
    let began: number | undefined;
    let newest = 0;
    let cut = false;
    const oldestFirst = () => [...due].sort(([, a], [, b]) => a.at - b.at);
    for await (const page of pages) {
      began ??= this.#service.time;
      for (const item of page) {
        const [id, changed] = stamp(item);
        const at = Date.parse(changed);
        const version = short(`${id}@${changed}`);
        if (!(at >= this.from)) continue;
        newest = Math.max(newest, at);
        const isResting = this.#seen.has(firstVisitTo(version)) && !this.#hasSettled(at);
        if (!this.#seen.has(version) && !isResting) due.set(String(id), { item, at, version });
      }
      if (due.size > MOST_ITEMS) {
        due = new Map(oldestFirst().slice(0, MOST_ITEMS));
        cut = true;
      }
    }

    const deadline = this.#clock.now() + MOST_MS;
    let progressed = false;
    for (const [, { item, at, version }] of oldestFirst()) {
      const settled = this.#hasSettled(at);
      if (progressed && this.#clock.now() > deadline) {
        cut = true;
        break;
      }
      const postponed = this.#postponed.length;
      await visit(item);
      if (this.#postponed.length > postponed) continue;
      if (settled || isExplained?.(item)) this.#seen.set(version, at);
      else if (isExplained) this.#seen.set(firstVisitTo(version), at);
      else continue;
      progressed = true;
    }
    this.behind = cut && progressed;
    if (cut) return false;
    // What changed while the pages were being read may be on none of them, hence `began`.
    const reached = Math.min(Math.min(newest, began ?? 0) - this.#overlapMs, ...this.#postponed);
    this.#reached = Math.max(this.from, reached);
    return this.#postponed.length === 0;
  }

  /**
   * Whether `at` lies before the overlap. Within it, the service may still list more with that time, such as a late
   * review.
   */
  #hasSettled(at: number): boolean {
    return at < this.#service.time - this.#overlapMs;
  }
}

const firstVisitTo = (version: string): string => `${version}?`;

function short(key: string): string {
  return digest(key).slice(0, 14);
}
