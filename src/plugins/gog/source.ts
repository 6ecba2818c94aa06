import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../base/errors';
import { readTextIfPresent } from '../../base/files';
import type { GogConfig } from '../../generated/source-gog';
import type { Emission } from '../../graph/event';
import type { PluginContext } from '../../sdk/plugin';
import { probeProgram, readJsonFrom } from '../../sdk/process/outside-tool';
import { configuredPath } from '../../sdk/process/paths';
import type { Source } from '../../sdk/source';
import { labelEvents, type Message, receivedEvent } from './events';

/** A search lists summaries, with the labels' names. */
type Found = Message & { labels?: string[] };

interface Page {
  messages?: Found[] | null;
  nextPageToken?: string;
}

interface Cursor {
  /** Seconds since the epoch, as Gmail's `after:` takes them. */
  firstPollAt: number;
  caughtUpAt: number;
  /** Ids and labels, the least recently listed first. */
  seen: [string, string[]][];
}

const REMEMBERED = 5000;
const LARGEST_PAGE = 500;
/** Gmail's search can learn of a message some time after it arrived. */
const OVERLAP_SECONDS = 3600;

export function createSource(config: GogConfig, context: PluginContext): Source {
  const { name, projectDir, env, clock } = context;
  const client = config.gog_client ? ['--client', config.gog_client] : [];
  const gog = (args: string[], signal: AbortSignal): Promise<unknown> =>
    readJsonFrom({
      command: 'gog',
      cwd: projectDir,
      env: env(),
      timeoutMs: 30_000,
      signal,
      args: ['gmail', ...args, '--account', config.account, ...client, '--json', '--no-input'],
    });

  async function search(query: string, max: number, signal: AbortSignal, page?: string): Promise<Page> {
    // The parentheses keep a query such as `-from:me` from being read as a flag.
    const words = [
      query.startsWith('-') ? `(${query})` : query,
      '--max',
      String(Math.min(max, LARGEST_PAGE)),
      ...(page ? ['--page', page] : []),
    ];
    const reply = await gog(['messages', 'search', ...words], signal);
    return Array.isArray(reply) ? { messages: reply } : (reply as Page);
  }

  async function searchAll(query: string, signal: AbortSignal, page?: string): Promise<Found[]> {
    const { messages, nextPageToken } = await search(query, LARGEST_PAGE, signal, page);
    return [...(messages ?? []), ...(nextPageToken ? await searchAll(query, signal, nextPageToken) : [])];
  }

  async function fetchWhole(found: Found, signal: AbortSignal): Promise<Message> {
    if (found.payload) return found;
    return ((await gog(['get', found.id, '--format', 'full'], signal)) as { message: Message }).message;
  }

  function firstCursor(now: number): Cursor {
    const folder = config.cache_dir ? configuredPath(config.cache_dir, context) : join(tmpdir(), 'orgloop-gog');
    const ids = JSON.parse(readTextIfPresent(join(folder, `${name}-seen-ids.json`)) ?? '[]') as string[];
    return { firstPollAt: now, caughtUpAt: now, seen: ids.map((id) => [id, []]) };
  }

  return {
    async poll(saved, signal) {
      const now = Math.floor(clock.now() / 1000);
      const cursor = (saved as Cursor | undefined) ?? firstCursor(now);
      const seen = new Map(cursor.seen);
      const query = config.query || `after:${cursor.firstPollAt} -in:sent -in:drafts`;
      const { messages, nextPageToken } = await search(query, config.max_per_poll, signal);
      let found = messages ?? [];
      // More may have arrived than one page holds. What is older than the first poll is not sought out.
      if (nextPageToken && !seen.has(found.at(-1)?.id ?? '')) {
        const since = Math.max(cursor.firstPollAt, cursor.caughtUpAt - OVERLAP_SECONDS);
        found = found.concat(await searchAll(`(${query}) after:${since}`, signal));
      }

      const events: Emission[] = [];
      let room = config.max_per_poll;
      let behind = false;
      let problem: string | undefined;
      for (const message of [...new Map(found.map((each) => [each.id, each])).values()].reverse()) {
        const before = seen.get(message.id);
        const labels = message.labels ?? message.labelIds ?? [];
        behind = before === undefined && room-- === 0;
        if (behind) break;
        try {
          if (!before) events.push(receivedEvent(await fetchWhole(message, signal), config.fetch_body));
          else if (!config.query) events.push(...labelEvents(message, before, labels));
        } catch (error) {
          problem = messageOf(error);
          break;
        }
        seen.delete(message.id);
        seen.set(message.id, labels);
      }
      const caughtUpAt = behind || problem ? cursor.caughtUpAt : now;
      return {
        events,
        problem,
        cursor: { ...cursor, caughtUpAt, seen: [...seen].slice(-REMEMBERED) },
        nextAt: behind ? clock.now() : undefined,
      };
    },
    async probe({ offline, signal }) {
      const installed = probeProgram('gog', env(), projectDir);
      if (offline || installed.status !== 'ok') return [installed];
      const fix = `gog auth add ${config.account}`;
      return search('in:inbox', 1, signal).then(
        () => [{ category: 'credential', status: 'ok', detail: 'gog can read the mailbox', identity: config.account }],
        (error) => [{ category: 'credential', status: 'error', detail: messageOf(error), fix }],
      );
    },
  };
}
