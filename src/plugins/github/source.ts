import { messageOf } from '../../base/errors';
import { parseDuration } from '../../base/units';
import type { GithubConfig } from '../../generated/source-github';
import type { GithubWebhookConfig } from '../../generated/source-github-webhook';
import type { Emission } from '../../graph/event';
import { receiveFrom } from '../../sdk/hooks/receiver';
import { Sender } from '../../sdk/hooks/sender';
import { createToken } from '../../sdk/http/token';
import type { Finding, PluginContext } from '../../sdk/plugin';
import { adoptTime, type Feed, Poller, withinTime } from '../../sdk/polling/feeds';
import { HookRefusal, type HookRequest, type HookResult, type PollResult, type Source } from '../../sdk/source';
import { type Connection, connect, GithubApi, linkedPull } from './api';
import { runs, suites } from './check-feeds';
import { isRepoName, reconciles } from './config';
import { eventOf } from './deliveries';
import {
  type GithubFeed,
  issueComments,
  issueEvents,
  openedIssues,
  openedPulls,
  reviewComments,
  reviews,
} from './feeds';
import { type Kind, selects } from './kinds';
import { Normaliser } from './normaliser';
import { probe } from './probe';
import { Reader } from './reader';
import type { Check, Delivery, Topic } from './resources';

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

/** By the name that cursors and health use. `frugal` ones come last, and leave some quota for the others. */
const FEEDS: Record<string, { read: GithubFeed; kinds: Kind[]; frugal?: true }> = {
  'pull requests': { read: openedPulls, kinds: ['pull_request.opened'] },
  issues: { read: openedIssues, kinds: ['issues.opened'] },
  reviews: { read: reviews, kinds: ['pull_request.review_submitted', 'pull_request_review_comment'] },
  'review comments': { read: reviewComments, kinds: ['pull_request_review_comment'] },
  comments: { read: issueComments, kinds: ['issue_comment', 'issue_comment.edited'] },
  'issue events': {
    read: issueEvents,
    kinds: ['issues.labeled', 'issues.assigned', 'pull_request.closed', 'pull_request.ready_for_review'],
  },
  'workflow runs': { read: runs, kinds: ['workflow_run.completed'], frugal: true },
  'check suites': { read: suites, kinds: ['check_suite.completed'], frugal: true },
};

/** GitHub waits ten seconds for our answer, and never tries again by itself. */
const LOOKUP_TIMEOUT_MS = 4000;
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

  constructor(config: GithubConfig | GithubWebhookConfig, context: PluginContext, settings: Settings) {
    const { clock } = context;
    this.#config = config;
    this.#context = context;
    this.#settings = settings;
    this.#connection = connect(config.base_url, createToken(config.token, config, context), context);
    this.#poller = new Poller({ clock, lookbackMs: settings.lookbackMs ?? 0, overlapMs: settings.overlapMs });
    this.#sender = new Sender({ preset: 'github', secret: config.secret }, clock);
  }

  /** With no `events`, OrgLoop 0.7.9 polled nothing: its checkpoint stayed where its first lookback had begun. */
  adopt(checkpoint: string, savedAt = ''): unknown {
    const behindMs = Date.parse(savedAt) - Date.parse(checkpoint);
    const neverMoved =
      this.#config.events.length === 0 && behindMs >= (this.#settings.lookbackMs || FORMER_LOOKBACK_MS);
    return adoptTime(neverMoved ? savedAt : checkpoint);
  }

  async poll(cursor: unknown, signal: AbortSignal): Promise<PollResult> {
    const { repo, intervalMs, quietMs = 0, rateBudget = 0.8 } = this.#settings;
    if (repo === undefined) return { events: [], cursor, nextAt: this.#context.clock.now() + 86_400_000 };
    // A command that fails would otherwise be run once for each feed.
    await this.#connection.token.get();
    const api = new GithubApi(this.#connection, repo, signal);
    const wants = (kind: string): boolean => selects(this.#config.events, kind);
    const polling = { events: new Normaliser(repo), wants, conclusions: this.#config.conclusions, quietMs };
    const feeds: Record<string, Feed> = {};
    for (const [name, { read, kinds, frugal }] of Object.entries(FEEDS)) {
      const reserve = frugal && Math.floor(50 / rateBudget);
      if (kinds.some(wants)) feeds[name] = (sweep) => read(new Reader(api, sweep, reserve), polling);
    }
    const result = await this.#poller.poll(cursor, api, feeds);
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
      const named = body.repository?.full_name ?? '';
      const isPolled = named.toLowerCase() === polled?.toLowerCase();
      if (onlyRepo && !isPolled) return 'It is not from the repository in "repo"';
      if (isPolled && quietMs && kind === 'issue_comment.edited')
        return 'The edit will be polled once edits have stopped';

      const repo = isPolled ? polled : named;
      const event = await eventOf(kind, body, {
        events: new Normaliser(repo),
        conclusions: this.#config.conclusions,
        pullOf: (check) => this.#pullOf(repo, check),
        withBranches: async (issue) => (await this.#lookUpPull(repo, (api) => api.withBranches(issue))) ?? issue,
      });
      return typeof event === 'string' ? event : (this.#objection(event) ?? [event]);
    });
  }

  async probe({ signal, offline }: { signal: AbortSignal; offline: boolean }): Promise<Finding[]> {
    if (offline || !this.#hasToken) return [];
    return probe(new GithubApi(this.#connection, this.#settings.repo ?? '', signal), this.#connection.root);
  }

  get #hasToken(): boolean {
    return (this.#config.token ?? this.#config.token_command) !== undefined;
  }

  #objection({ provenance: { platform_event = '', author = '' } }: Emission): string | undefined {
    const { events, authors } = this.#config;
    if (!selects(events, platform_event)) return 'Its kind is not among "events"';
    const listed = authors.length === 0 || authors.some((each) => each.toLowerCase() === author.toLowerCase());
    return listed ? undefined : 'Its author is not among "authors"';
  }

  /** Without a lookup, the link alone stands for the pull request. */
  async #pullOf(repo: string, check: Check): Promise<Topic | undefined> {
    const number = linkedPull(check, repo);
    const link = number === undefined ? undefined : ({ number } as Topic);
    return (await this.#lookUpPull(repo, (api) => api.pullOf(check))) ?? link;
  }

  /** A lookup that fails must not cost the event, so it gives undefined. */
  async #lookUpPull(repo: string, lookUp: (api: GithubApi) => Promise<Topic | undefined>): Promise<Topic | undefined> {
    if (!this.#hasToken || !isRepoName(repo)) return undefined;
    const ask = (signal: AbortSignal) => lookUp(new GithubApi(this.#connection, repo, signal));
    try {
      return await withinTime(this.#context.clock, undefined, ask, LOOKUP_TIMEOUT_MS);
    } catch (error) {
      this.#context.warn(`The pull request behind an event could not be looked up: ${messageOf(error)}`);
      return undefined;
    }
  }
}
