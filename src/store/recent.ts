import { TransientMap } from '../base/transient-map';
import { isHeavy } from './large-events';

const LIMIT_BYTES = 4 * 1024 * 1024;
const OVERHEAD_BYTES = 500;

/** What was just written and is about to be read, kept so that it need not be fetched and parsed again. */
export class Recent<T> {
  #entries = new TransientMap<number, { value: T; bytes: number }>();
  #bytes = 0;

  put(seq: number, value: T, bytes: number): void {
    if (isHeavy(value, bytes)) return;
    // Readers that are this far behind must fetch most rows anyway, so emptying the cache costs them little.
    if (this.#bytes > LIMIT_BYTES) {
      this.#entries = new TransientMap();
      this.#bytes = 0;
    }
    this.#entries.set(seq, { value, bytes });
    this.#bytes += bytes + OVERHEAD_BYTES;
  }

  take(seq: number): T | undefined {
    const entry = this.#entries.take(seq);
    if (!entry) return undefined;
    this.#bytes -= entry.bytes + OVERHEAD_BYTES;
    return entry.value;
  }
}
