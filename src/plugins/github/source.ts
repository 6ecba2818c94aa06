import { parseDuration } from '../../base/units';
import type { GithubConfig } from '../../generated/source-github';
import type { GithubWebhookConfig } from '../../generated/source-github-webhook';
import type { Emission } from '../../graph/event';
import { receiveFrom } from '../../sdk/hooks/receiver';
import { Sender } from '../../sdk/hooks/sender';
import { createToken } from '../../sdk/http/token';
import type { Finding, PluginContext } from '../../sdk/plugin';
import { adoptTime, type Feed, Poller } from '../../sdk/polling/feeds';
import { HookRefusal, type HookRequest, type HookResult, type PollResult, type Source } from '../../sdk/source';
import { type Connection, connect, GithubApi } from './api';
import { reconciles } from './config';
import { eventOf } from './deliveries';
import { feedsFor, SUITES } from './feed-table';
import { HeardComments } from './heard-comments';
import { polledKinds, selects } from './kinds';
import { Lookups } from './lookups';
import { Normaliser } from './normaliser';
import { describeRename, leavesOut, probe, SUITES_LEFT_OUT, WITHOUT_TOKEN } from './probe';
import { Reader } from './reader';
import type { Delivery, Repository } from './resources';

/** Where the two definitions differ. */
interface Settings {
  /** The repository that is polled, if any. */
  repo: string | undefined;
  /** Webhooks from any other repository are ignored. */
  onlyRepo?: boolean;
  lookbackMs?: number;
  overlapMs?: number;
  intervalMs?: number;
  quietMs?: number;
  rateBudget?: number;
}

/** A refused request costs quota, but a `token_command` may come to give a better token. */
const SUITES_RETRY_MS = 3_600_000;
const FORMER_LOOKBACK_MS = 7 * 86_400_000;
const UNFINISHED = /^(workflow_run|check_suite)\.(?!completed$)/;

export function createPolled(config: GithubConfig, context: PluginContext): Source {
  const { repo, initial_lookback, rate_budget: rateBudget } = config;
  return new GithubSource(config, context, {
    repo,
    onlyRepo: true,
    lookbackMs: parseDuration(initial_lookback),
    rateBudget,
  });
}

export function createPushed(config: GithubWebhookConfig, context: PluginContext): Source {
  return new GithubSource(config, context, {
    repo: reconciles(config) ? `${config.repo_owner}/${config.repo_name}` : undefined,
    overlapMs: config.reconciliation_lookback_ms,
    intervalMs: config.reconciliation_interval_ms,
    quietMs: config.issue_comment_edit_debounce_ms,
  });
}

class GithubSource implements Source {
  readonly #config: GithubConfig | GithubWebhookConfig;
  readonly #context: PluginContext;
  readonly #settings: Settings;
  readonly #connection: Connection;
  readonly #poller: Poller;
  readonly #sender: Sender;
  readonly #lookups: Lookups;
  readonly #heard: HeardComments;
  #suitesRefusedAt: number | undefined;
  #reportedRename = false;

  constructor(config: GithubConfig | GithubWebhookConfig, context: PluginContext, settings: Settings) {
    const { clock } = context;
    this.#config = config;
    this.#context = context;
    this.#settings = settings;
    this.#connection = connect(config.base_url, createToken(config.token, config, context), context);
    this.#poller = new Poller({ clock, lookbackMs: settings.lookbackMs ?? 0, overlapMs: settings.overlapMs });
    this.#sender = new Sender({ preset: 'github', secret: config.secret }, clock);
    this.#lookups = new Lookups(this.#hasToken ? this.#connection : undefined, context);
    this.#heard = new HeardComments(clock);
  }

  /** With no `events`, OrgLoop 0.7.9 polled nothing: its checkpoint stayed where its first lookback had begun. */
  adopt(checkpoint: string, savedAt = ''): unknown {
    const behindMs = Date.parse(savedAt) - Date.parse(checkpoint);
    const neverMoved =
      this.#config.events.length === 0 && behindMs >= (this.#settings.lookbackMs || FORMER_LOOKBACK_MS);
    return adoptTime(neverMoved ? savedAt : checkpoint);
  }

  async poll(cursor: unknown, signal: AbortSignal): Promise<PollResult> {
    const { repo, intervalMs } = this.#settings;
    if (repo === undefined) return { events: [], cursor, nextAt: this.#context.clock.now() + 86_400_000 };
    // A command that fails would otherwise be run once for each feed.
    await this.#connection.token.get();
    const api = new GithubApi(this.#connection, repo, signal);
    const result = await this.#poller.poll(cursor, api, this.#feeds(api));
    await this.#reportRename(api);
    return {
      ...(intervalMs && { nextAt: this.#context.clock.now() + intervalMs }),
      ...result,
      events: result.events.filter((event) => this.#objection(event) === undefined),
    };
  }

  receive(request: HookRequest): Promise<HookResult> {
    return receiveFrom<Delivery>(this.#sender, request, async (body, { kind, handshake }) => {
      if (kind === undefined) throw new HookRefusal(400, 'The request has no X-GitHub-Event header');
      if (handshake) return 'A ping only tests the address';
      if (UNFINISHED.test(kind) && this.#config.events.length === 0) return 'It has not finished yet';
      const { repo: polled, onlyRepo, quietMs } = this.#settings;
      const lookups = this.#lookups;
      const isPolled = polled !== undefined && (await lookups.isFrom(polled, body));
      if (onlyRepo && !isPolled) return 'It is not from the repository in "repo"';
      if (isPolled && quietMs && kind === 'issue_comment.edited')
        return 'The edit will be polled once edits have stopped';

      const repo = isPolled ? polled : (body.repository?.full_name ?? '');
      const event = await eventOf(kind, body, {
        events: new Normaliser(repo),
        selected: this.#config.events,
        conclusions: this.#config.conclusions,
        heard: this.#heard,
        pullOf: (check) => lookups.pullOf(repo, check),
        withBranches: (issue) => lookups.withBranches(repo, issue),
        commentsOf: (pull, review) => lookups.commentsOf(repo, pull, review),
      });
      if (typeof event === 'string') return event;
      const objection = this.#objection(event);
      if (objection) return objection;

      const { author = '', author_type, platform_event = '' } = event.provenance;
      const isMember = author_type === 'external' && (await lookups.isPrivateMember(repo, author, body));
      if (isMember) return [{ ...event, provenance: { ...event.provenance, author_type: 'team_member' } }];
      // Taken now, this copy would make the polled one, whose author is right, a duplicate.
      const willBePolled = isPolled && polledKinds(this.#config.events).includes(platform_event);
      return isMember === undefined && willBePolled
        ? "Its author's membership is not known, so it will be polled"
        : [event];
    });
  }

  async probe({ signal, offline }: { signal: AbortSignal; offline: boolean }): Promise<Finding[]> {
    if (!this.#hasToken) return [WITHOUT_TOKEN];
    if (offline) return [];
    const api = new GithubApi(this.#connection, this.#settings.repo ?? '', signal);
    return probe(api, this.#connection.root, this.#config.events);
  }

  get #hasToken(): boolean {
    return (this.#config.token ?? this.#config.token_command) !== undefined;
  }

  #feeds(api: GithubApi): Record<string, Feed> {
    const { events, conclusions } = this.#config;
    const { quietMs = 0, rateBudget = 0.8 } = this.#settings;
    const now = this.#context.clock.now();
    const wanted = polledKinds(events);
    const polling = {
      events: new Normaliser(api.repo),
      wants: (kind: string) => wanted.includes(kind),
      conclusions,
      quietMs,
    };
    const feeds: Record<string, Feed> = {};
    for (const [name, { read, frugal }] of feedsFor(events)) {
      const reserve = frugal && Math.floor(50 / rateBudget);
      feeds[name] = (sweep) =>
        read(new Reader(api, sweep, reserve), polling).catch((error: unknown) => {
          if (!leavesOut(name, error, events)) throw error;
          if (this.#suitesRefusedAt === undefined) this.#context.warn(SUITES_LEFT_OUT);
          this.#suitesRefusedAt = now;
        });
    }
    if (this.#suitesRefusedAt !== undefined && now < this.#suitesRefusedAt + SUITES_RETRY_MS) delete feeds[SUITES];
    return feeds;
  }

  #objection({ provenance: { platform_event = '', author = '' } }: Emission): string | undefined {
    const { events, authors } = this.#config;
    if (!selects(events, platform_event)) return 'Its kind is not among "events"';
    const listed = authors.length === 0 || authors.some((each) => each.toLowerCase() === author.toLowerCase());
    return listed ? undefined : 'Its author is not among "authors"';
  }

  async #reportRename(api: GithubApi): Promise<void> {
    if (this.#reportedRename || !this.#connection.moved.has(api.repo)) return;
    // The poll's events must not be lost over this, and the next poll asks again.
    const repository = await api.lookUp<Repository>('').catch(() => undefined);
    const rename = repository && describeRename(api.repo, repository);
    if (rename) this.#context.warn(rename);
    this.#reportedRename = repository !== undefined;
  }
}
