import type { Database, Writer } from './database';

interface Batch<Item, Result> {
  items: Item[];
  results: Promise<Result[]>;
}

/** Gathers items from many callers into one transaction. While one batch commits, the next is filled. */
export class Batcher<Item, Result> {
  readonly #database: Database;
  readonly #write: (sql: Writer, items: Item[]) => Promise<Result[]>;
  #open: Batch<Item, Result> | undefined;
  #previous: Promise<unknown> = Promise.resolve();

  constructor(database: Database, write: (sql: Writer, items: Item[]) => Promise<Result[]>) {
    this.#database = database;
    this.#write = write;
  }

  add(items: readonly Item[]): Promise<Result[]> {
    this.#open ??= this.#begin();
    const start = this.#open.items.length;
    for (const item of items) this.#open.items.push(item);
    return this.#open.results.then((results) => results.slice(start, start + items.length));
  }

  #begin(): Batch<Item, Result> {
    const items: Item[] = [];
    const close = (): void => {
      if (this.#open?.items === items) this.#open = undefined;
    };
    const results = this.#previous.then(() =>
      this.#database.transaction((sql) => {
        close();
        return this.#write(sql, items);
      }),
    );
    // A transaction that could not even begin has not closed its batch.
    this.#previous = results.then(close, close);
    return { items, results };
  }
}
