// A review's webhook does not say whether it only wraps a reply. Where the API cannot be asked, its comment's does.
import { type Clock, sleep } from '../../base/clock';
import type { Comment, Review } from './resources';

/** GitHub sends the two webhooks together, in either order, and waits ten seconds for our answer. */
const WAIT_MS = 2000;
/** A reply is submitted as it is written, where the comments of a real review are drafted first. */
const SAME_MOMENT_MS = 2000;
const MOST_REVIEWS = 1000;

export class HeardComments {
  readonly #clock: Clock;
  /** By review, oldest first: when its reply was written, or null if it has a comment that is no reply. */
  readonly #repliedAt = new Map<number, number | null>();
  readonly #waiting = new Map<number, AbortController>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add({ pull_request_review_id: review, in_reply_to_id, created_at }: Comment): void {
    if (typeof review !== 'number') return;
    if (this.#repliedAt.size >= MOST_REVIEWS) this.#repliedAt.delete(this.#repliedAt.keys().next().value as number);
    const isOnlyReply = in_reply_to_id && !this.#repliedAt.has(review);
    this.#repliedAt.set(review, isOnlyReply ? Date.parse(created_at) : null);
    this.#waiting.get(review)?.abort();
  }

  /** False if no comment comes in time, since a review too many does less harm than one that is lost. */
  async wrapsReply({ id, submitted_at }: Review): Promise<boolean> {
    if (!this.#repliedAt.has(id)) {
      const heard = new AbortController();
      this.#waiting.set(id, heard);
      await sleep(this.#clock, WAIT_MS, heard.signal);
      this.#waiting.delete(id);
    }
    const repliedAt = this.#repliedAt.get(id);
    return typeof repliedAt === 'number' && Math.abs(Date.parse(submitted_at ?? '') - repliedAt) <= SAME_MOMENT_MS;
  }
}
