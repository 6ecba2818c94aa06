// Recorded events for replay: out of the store, and out of the file that `events export` wrote.

import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { groupBy } from '../../base/collections';
import { codeOf, UserError } from '../../base/errors';
import { isObject, parseOwnJson } from '../../base/json';
import { largestFileBytes, parseLargeJson } from '../../base/large-json';
import { LIMITS } from '../../base/limits';
import { formatSize } from '../../base/units';
import { chainsOf, type Decision, type PastCost, type Recording } from '../../engine/simulation/recording';
import { type Graph, nodesOf } from '../../graph/graph';
import type { EventRecord } from '../../graph/records';
import type { RunRecord } from '../../graph/run';
import type { EventQuery, Records } from '../../store/queries';
import { findDaemon } from '../daemon/connect';
import { eventPages } from '../events/events';
import type { Host } from '../host';
import { withPatternsResolved } from '../project/known-names';
import { openRecords } from '../state/records';

/** Told what share of the events has been read, from 0 to 1. */
export type Progress = (share: number) => void;

export interface Selection {
  sinceMs?: number;
  source?: string;
  /** The names that a route has had, besides the one that it has now. */
  formerNames?(route: string): string[];
  onProgress?: Progress;
}

const PAGE = 500;
/** Prices come from the latest runs, this many. */
const RUNS_PRICED = 2000;
/** An event, and what scripts made of it. */
const LONGEST_LINE = 4 * LIMITS.bodyBytes;

/** Oldest first, a page at a time, whether or not the daemon runs. */
export async function* storedRecordings(host: Host, selection: Selection): AsyncGenerator<Recording[]> {
  const { sinceMs, source, formerNames, onProgress } = selection;
  // Events have the daemon's time, and it may be on another machine.
  const now = (await (await findDaemon(host))?.status())?.now ?? host.clock.now();
  const { records, close } = await openRecords(host);
  try {
    const [newest] = await records.events({ limit: 1, brief: true });
    const query: Omit<EventQuery, 'limit'> = {
      ...(await withPatternsResolved(records, { source })),
      since: sinceMs === undefined ? undefined : now - sinceMs,
      forReplay: true,
      after: 0,
      before: (newest?.seq ?? 0) + 1,
    };
    const recorded = new RecordedDecisions(records, formerNames);
    const costs = await pastCosts(records);
    let first: number | undefined;
    for await (const page of eventPages(records, query, PAGE)) {
      await recorded.load(page);
      yield page.map((record, index): Recording => {
        const { at, source, event, bytes, hops, cause, happening } = record;
        const decisions = recorded.decisionsOn(record);
        const recording = {
          at,
          source,
          event,
          bytes,
          hops,
          caused_by: cause?.route,
          happening,
          decisions,
          exported_at: now,
        };
        return first === undefined && index === 0 && costs.length > 0 ? { ...recording, costs } : recording;
      });
      first ??= (page[0] as EventRecord).seq - 1;
      onProgress?.(((page.at(-1) as EventRecord).seq - first) / ((newest as EventRecord).seq - first));
    }
  } finally {
    await close();
  }
}

/** A wake that was tried again costs what all its runs did. */
async function pastCosts(records: Records): Promise<PastCost[]> {
  const runs = (await records.runs({ limit: RUNS_PRICED })).filter(({ outcome, costUsd }) => outcome && costUsd);
  const byRoute = groupBy(runs, ({ route, actor }) => JSON.stringify([route, actor]));
  return Array.from(byRoute.values(), (own) => {
    const { route, actor } = own[0] as RunRecord;
    const usd = own.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0);
    return { route, actor, wakes: new Set(own.map(({ wake }) => wake)).size, usd };
  });
}

/** The transforms of the revisions whose outside code judged the events. Such steps are the ones that have a time. */
class RecordedDecisions {
  readonly #records: Records;
  readonly #formerNames: Selection['formerNames'];
  /** By serial, then by route. */
  readonly #chains = new Map<number, Map<string, string[]>>();

  constructor(records: Records, formerNames: Selection['formerNames']) {
    this.#records = records;
    this.#formerNames = formerNames;
  }

  async load(page: readonly EventRecord[]): Promise<void> {
    const serials = new Set<number>();
    for (const { outcomes } of page) {
      for (const { serial, steps } of outcomes) if (steps.some(({ ms }) => ms !== undefined)) serials.add(serial);
    }
    for (const serial of this.#chains.keys()) if (!serials.has(serial)) this.#chains.delete(serial);
    for (const serial of serials) {
      if (this.#chains.has(serial)) continue;
      const graph = (await this.#records.graphAt({ serial })) as Graph;
      this.#chains.set(serial, new Map(nodesOf(graph, 'route').map((it) => [it.name, chainsOf(graph, it)])));
    }
  }

  decisionsOn({ outcomes }: EventRecord): Decision[] | undefined {
    const decisions: Decision[] = [];
    for (const { route, serial, steps } of outcomes) {
      for (const [position, { action, reason, failed, output, ms }] of steps.entries()) {
        if (ms === undefined) continue;
        const routes = this.#chains.get(serial);
        const name = [route, ...(this.#formerNames?.(route) ?? [])].find((each) => routes?.has(each));
        const chain = routes?.get(name ?? route)?.[position];
        if (chain !== undefined) decisions.push({ route, chain, action, reason, failed, output });
      }
    }
    return decisions.length > 0 ? decisions : undefined;
  }
}

/** `sinceMs` counts back from the time of the export. */
export async function* exportedRecordings(
  { cwd }: Host,
  file: string,
  { sinceMs = Number.POSITIVE_INFINITY, onProgress }: Selection,
): AsyncGenerator<Recording[]> {
  const path = resolve(cwd, file);
  const refusal = (why: string): UserError =>
    new UserError('bad-replay-file', why, `Write it with "orgloop events export --since 7d > ${file}".`);
  const stats = await stat(path).catch((error: unknown) => {
    throw codeOf(error) === 'ENOENT' ? refusal(`${file} does not exist`) : error;
  });
  if (stats.isDirectory()) throw refusal(`${file} is a folder`);
  const input = createReadStream(path, { highWaterMark: 1024 * 1024 });
  let page: Recording[] = [];
  let costs: PastCost[] | undefined;
  let number = 0;
  let characters = 0;
  let unended = 0;
  const longest = Math.min(LONGEST_LINE, largestFileBytes());
  input.on('data', (chunk) => {
    unended = chunk.includes('\n') ? 0 : unended + chunk.length;
    if (unended > longest) input.destroy(refusal(`${file} has a line past the limit of ${formatSize(longest)}`));
  });
  try {
    for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
      number++;
      // This also takes off a byte order mark.
      const text = line.trim();
      if (text === '') continue;
      const recording = recordingIn(text, `${file}:${number}`);
      if (!recording && text.includes('\0')) throw refusal(`${file} is not UTF-8 text; save it as UTF-8`);
      if (!recording) throw refusal(`${file}:${number} is not an exported event, or was cut short`);
      costs ??= recording.costs;
      if (recording.at < recording.exported_at - sinceMs) continue;
      // The first line has the costs, even if its event is too old.
      if (page.length === 0) recording.costs = costs;
      characters += text.length;
      if (page.push(recording) < PAGE && characters < LIMITS.wakeBytes) continue;
      yield page;
      page = [];
      characters = 0;
      if (stats.size > 0) onProgress?.(input.bytesRead / stats.size);
    }
    yield page;
  } finally {
    input.destroy();
  }
}

function recordingIn(line: string, name: string): Recording | undefined {
  if (!line.startsWith('{')) return undefined;
  let value: unknown;
  try {
    value = parseLargeJson(line, name, parseOwnJson);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
  if (!isObject(value)) return undefined;
  const { at, exported_at, bytes, hops, source, event, decisions = [], costs = [] } = value;
  const isSound =
    [at, exported_at, bytes, hops].every(Number.isSafeInteger) &&
    typeof source === 'string' &&
    isObject(event) &&
    typeof event.id === 'string' &&
    isObject(event.provenance) &&
    Array.isArray(decisions) &&
    decisions.every(isObject) &&
    Array.isArray(costs) &&
    costs.every((cost) => isObject(cost) && Number(cost.wakes) > 0 && typeof cost.usd === 'number');
  return isSound ? (value as unknown as Recording) : undefined;
}
