// Reads the lists of one feed, and keeps their ETags so that a feed in which nothing changes costs only 304s.
import type { HttpResponse } from '../../sdk/http/client';
import type { Listing, Sweep } from '../../sdk/polling/sweep';
import { type GithubApi, unless } from './api';

interface Notes {
  /** By path: every reply that the last complete reading rested on. */
  etags?: Record<string, string>;
  /** Runs or commits whose checks had not finished. */
  open?: string[];
  /** By number: the head commit of each open pull request. */
  heads?: Record<string, string>;
}

interface Order<Item> {
  /** The time that the list is sorted by, newest first. */
  by(item: Item): string;
  /** The key that holds the list, where the reply is a map. */
  under?: string;
  leastPages?: number;
}

/** A repository without commits answers 409. */
const GONE = [404, 409, 410, 422];
const MOST_PASSES = 5;
const MOST_WATCHED_PAGES = 5;
const MOST_WATCHED = 60;

export class Reader {
  readonly api: GithubApi;
  readonly sweep: Sweep;
  readonly wasOpen: string[];
  readonly open = new Set<string>();
  heads: Notes['heads'];
  readonly #before: Record<string, string>;
  readonly #etags = new Map<string, string>();
  readonly #reserve: number;
  /** The reply that showed the feed to have changed, which need not be paid for twice. */
  #changed: { path: string; response: HttpResponse } | undefined;
  #watchable = true;

  /** It gives up when no more than `reserve` requests are left. */
  constructor(api: GithubApi, sweep: Sweep, reserve = Number.NEGATIVE_INFINITY) {
    const { etags = {}, open = [], heads } = (sweep.notes ?? {}) as Notes;
    this.api = api;
    this.sweep = sweep;
    this.wasOpen = open;
    this.heads = heads && { ...heads };
    this.#before = etags;
    this.#reserve = reserve;
  }

  async read<Item>(listing: Listing<Item>): Promise<void> {
    if (await this.#isIdle()) return;
    this.api.forgetLookups();
    const complete = await this.sweep.read(listing);
    if (!complete) for (const each of this.wasOpen) this.open.add(each);
    // The ETags are not kept if a busy period has left too many, since the next reading covers only the overlap. Those
    // of unfinished checks do not count, because each is asked about in every reading and would cost quota without one.
    const watch =
      complete && this.#watchable && this.#etags.size <= MOST_WATCHED + this.open.size + this.wasOpen.length;
    this.sweep.notes = {
      ...(watch && { etags: Object.fromEntries(this.#etags) }),
      ...(this.open.size > 0 && { open: [...this.open] }),
      ...(this.heads && { heads: this.heads }),
    } satisfies Notes;
  }

  /**
   * Pages back to the start of the window. An edit or a deletion moves items between pages while they are being read,
   * so several pages are read again until none has changed, which is free when none has.
   */
  async *newestFirst<Item>(suffix: string, { by, under, leastPages = 1 }: Order<Item>): AsyncIterable<Item[]> {
    const known = new Map<string, { etag: string | undefined; next: string | undefined }>();
    for (let pass = 0, changed = true; changed && pass < MOST_PASSES; pass++) {
      changed = false;
      let path: string | undefined = this.api.path(suffix);
      for (let count = 1; path !== undefined; count++) {
        const response = await this.#get(path, known.get(path)?.etag);
        if (response.status !== 304) {
          const items = itemsOf<Item>(response, under);
          const [first = 0, last = 0] = [items[0], items.at(-1)].map((item) => item && Date.parse(by(item)));
          // The order of issue events is not documented. Were it oldest first, the news would be on the last page.
          if (first < last) this.#watchable = this.api.nextPage(response) === undefined && count === 1;
          const done = count >= leastPages && last < this.sweep.from && first >= last;
          known.set(path, { etag: response.headers.etag, next: done ? undefined : this.api.nextPage(response) });
          if (count <= MOST_WATCHED_PAGES) this.#watch(path, response);
          changed = known.size > 1;
          yield items;
        }
        path = known.get(path)?.next;
      }
    }
  }

  async firstPage<Item>(suffix: string): Promise<Item[]> {
    const path = this.api.path(suffix);
    const response = await this.#get(path);
    this.#watch(path, response);
    return itemsOf(response);
  }

  /** A whole list, which is empty if what it belongs to is gone. */
  async all<Item>(suffix: string, { watch = false, under = '' } = {}): Promise<Item[]> {
    const items: Item[] = [];
    for (let path: string | undefined = this.api.path(suffix); path !== undefined; ) {
      const response: HttpResponse | undefined = await unless(GONE, this.#get(path));
      if (!response) break;
      if (watch) this.#watch(path, response);
      items.push(...itemsOf<Item>(response, under));
      path = this.api.nextPage(response);
    }
    return items;
  }

  /** One reply, watched from now on. Undefined if it is gone, and `same` if the last reading has dealt with it. */
  async ifChanged<T>(suffix: string): Promise<T | 'same' | undefined> {
    const path = this.api.path(suffix);
    const response = await unless(GONE, this.#get(path, this.#before[path]));
    if (response) this.#watch(path, response);
    return response?.status === 304 ? 'same' : response?.json<T>();
  }

  async #isIdle(): Promise<boolean> {
    const watched = Object.entries(this.#before);
    for (const [path, etag] of watched) {
      const response = await unless(GONE, this.#get(path, etag));
      if (response?.status === 304) continue;
      this.#changed = response && { path, response };
      return false;
    }
    return watched.length > 0;
  }

  async #get(path: string, etag?: string): Promise<HttpResponse> {
    const changed = this.#changed;
    if (changed?.path === path) {
      this.#changed = undefined;
      return changed.response;
    }
    const { remaining } = this.api;
    if (remaining <= this.#reserve) throw new Error(`put off by "rate_budget", with ${remaining} requests left`);
    return this.api.get(path, etag);
  }

  #watch(path: string, { status, headers }: HttpResponse): void {
    const etag = status === 304 ? this.#before[path] : headers.etag;
    if (etag) this.#etags.set(path, etag);
    else this.#watchable = false;
  }
}

function itemsOf<Item>(response: HttpResponse, under?: string): Item[] {
  const items = under ? response.json<Record<string, unknown>>()[under] : response.json();
  if (!Array.isArray(items)) throw new Error(`GitHub's reply is not a list (${response.summary()})`);
  return items;
}
