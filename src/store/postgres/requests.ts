import { randomUUID } from 'node:crypto';
import { sleep, systemClock } from '../../base/clock';
import { parseOwnJson, stringifyJson } from '../../base/json';
import type { Reader } from '../database';
import type { Member, Reply } from '../peers';
import type { Link } from './link';

/** A member that dies sends no notice, so whoever waits for its answer must also poll. */
const POLL_MS = 250;

/** Questions between daemons, which reach each other only through the database. */
export class Requests {
  readonly #sql: Reader;
  readonly #link: Link;
  readonly #id: string;
  #arrival = new AbortController();

  constructor(sql: Reader, link: Link, id: string) {
    this.#sql = sql;
    this.#link = link;
    this.#id = id;
  }

  async ask<Answer>(question: unknown, timeoutMs: number): Promise<Reply<Answer>[]> {
    const sql = this.#sql;
    const id = randomUUID();
    const deadline = performance.now() + timeoutMs;
    const asked = await sql.all(
      `INSERT INTO requests (id, asker, question, member) SELECT ?, ?, ?, id FROM members
       WHERE id <> ? AND expires_at > now() RETURNING member`,
      id,
      this.#id,
      stringifyJson(question),
      this.#id,
    );
    if (asked.length === 0) return [];
    this.#link.hasListeners = true;
    this.#link.tell({ topic: 'question' });
    const awaited = `SELECT FROM requests JOIN members ON members.id = member
      WHERE requests.id = ? AND answer IS NULL AND expires_at > now() LIMIT 1`;
    for (let { signal } = this.#arrival; performance.now() < deadline; { signal } = this.#arrival) {
      if ((await sql.all(awaited, id)).length === 0) break;
      await sleep(systemClock, POLL_MS, signal);
    }
    const rows = await sql.all<{ record: string; answer: string | null }>(
      `WITH ended AS (DELETE FROM requests WHERE id = ? RETURNING member, answer)
       SELECT record, answer FROM ended JOIN members ON id = member WHERE answer IS NOT NULL OR expires_at > now()`,
      id,
    );
    return rows.map(({ record, answer }) => ({
      node: JSON.parse(record),
      answer: answer === null ? undefined : parseOwnJson<Answer>(answer),
    }));
  }

  onAnswer(): void {
    this.#arrival.abort();
    this.#arrival = new AbortController();
  }

  /** Answers the questions that wait for this daemon. One that fails stays unanswered, which its asker reports. */
  async serve(member: Member): Promise<void> {
    const text = 'UPDATE requests SET taken = true WHERE member = ? AND NOT taken RETURNING id, question';
    const answers = (await this.#sql.all<{ id: string; question: string }>(text, this.#id)).map(
      async ({ id, question }) => {
        const answer = stringifyJson(await member.answer(parseOwnJson(question)));
        await this.#sql.all('UPDATE requests SET answer = ? WHERE id = ? AND member = ?', answer, id, this.#id);
        this.#link.hasListeners = true;
        this.#link.tell({ topic: 'answer' });
      },
    );
    await Promise.all(answers);
  }
}
