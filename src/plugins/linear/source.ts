import { messageOf } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { parseDuration } from '../../base/units';
import type { LinearConfig } from '../../generated/source-linear';
import type { LinearWebhookConfig } from '../../generated/source-linear-webhook';
import { receiveFrom } from '../../sdk/hooks/receiver';
import { Sender } from '../../sdk/hooks/sender';
import { createToken } from '../../sdk/http/token';
import type { Finding, PluginContext } from '../../sdk/plugin';
import { adoptTime, failedProbe, Poller, ServiceRefusal, withinTime } from '../../sdk/polling/feeds';
import { HookRefusal, type HookRequest, type HookResult, type PollResult, type Source } from '../../sdk/source';
import { type Connection, connect, LinearApi } from './api';
import { type Background, type Delivery, eventsOf, issueIdOf, readBackground } from './deliveries';
import { readComments, readIssues } from './feeds';
import { eventOfNotice, senderOf, subjectOf } from './notices';
import { SCOPE } from './queries';

type Config = Partial<Pick<LinearConfig, 'project' | 'initial_lookback'>> &
  Omit<LinearWebhookConfig, 'events'> & { events?: string[] };

/** Linear waits five seconds for our answer. */
const LOOKUP_TIMEOUT_MS = 3000;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const FIX = 'Check "team" and "project", or create a key at https://linear.app/settings/account/security';

export function createSource(config: Config, context: PluginContext): Source {
  return new LinearSource(config, context);
}

class LinearSource implements Source {
  readonly adopt = adoptTime;
  readonly #config: Config;
  readonly #context: PluginContext;
  readonly #connection: Connection;
  readonly #poller: Poller;
  readonly #sender: Sender;
  /** The filter for the issues that are watched. */
  readonly #scope: JsonObject;
  #scopeExists = false;

  constructor(config: Config, context: PluginContext) {
    const { team, project, api_key, token_command, secret, initial_lookback = '0s' } = config;
    const { clock } = context;
    const token = createToken(api_key, config, context);
    this.#config = config;
    this.#context = context;
    this.#connection = connect(config.base_url, context.env(), {
      token,
      fromCommand: token_command !== undefined,
      clock,
    });
    this.#poller = new Poller({ clock, lookbackMs: parseDuration(initial_lookback) });
    this.#sender = new Sender({ preset: 'linear', secret }, clock);
    this.#scope = {
      ...(team && { team: UUID.test(team) ? { id: { eq: team } } : { key: { eq: team.toUpperCase() } } }),
      ...(project && { project: { name: { eq: project } } }),
    };
  }

  async poll(cursor: unknown, signal: AbortSignal): Promise<PollResult> {
    await this.#connection.token.get();
    const api = new LinearApi(this.#connection, signal);
    return this.#poller.poll(cursor, api, {
      issues: async (sweep) => {
        if (!this.#scopeExists) await this.#checkScope(api);
        await readIssues(api, this.#scope, sweep);
      },
      comments: (sweep) => readComments(api, this.#scope, sweep),
    });
  }

  receive(request: HookRequest): Promise<HookResult> {
    return receiveFrom<Delivery>(this.#sender, request, async (body, { kind }) => {
      const { type, action, data } = body;
      if (!kind || !type || !action) throw new HookRefusal(400, 'The body has no "type" or no "action"');
      const { events = [], notices, team, project } = this.#config;
      if (!data && !notices) return 'It is a notice, and "notices" is not on in the applied config';
      if (events.length > 0 && !events.includes(type)) return 'Its type is not among "events"';
      const placed = data ?? subjectOf(body);
      const owner = placed?.team ?? data?.issue?.team;
      if (team && owner?.key && owner.key !== team.toUpperCase() && owner.id !== team) return 'team_mismatch';

      const background = await this.#backgroundOf(body);
      if (project) {
        // Only the API knows a comment's project. Without its answer, the next poll finds the comment if it belongs.
        const actual = type === 'Issue' || body.issueData ? placed?.project?.name : background.history?.project;
        if (actual !== project) return 'project_mismatch';
      }
      return data ? eventsOf(kind, { ...body, data }, background) : [eventOfNotice(kind, body, background.named)];
    });
  }

  async probe({ signal, offline }: { signal: AbortSignal; offline: boolean }): Promise<Finding[]> {
    if (offline || !this.#hasKey) return [];
    try {
      const identity = await this.#checkScope(new LinearApi(this.#connection, signal));
      return [{ category: 'credential', status: 'ok', detail: `Linear accepts the key of ${identity}`, identity }];
    } catch (error) {
      return [failedProbe(error, FIX)];
    }
  }

  get #hasKey(): boolean {
    return (this.#config.api_key ?? this.#config.token_command) !== undefined;
  }

  /** Gives the name of the key's owner. */
  async #checkScope(api: LinearApi): Promise<string> {
    type Found = { viewer: { name: string } } & Partial<Record<'teams' | 'projects', { nodes: unknown[] }>>;
    const found = await api.query<Found>(SCOPE, { ...this.#scope, hasProject: 'project' in this.#scope });
    for (const key of ['team', 'project'] as const) {
      if (found[`${key}s`]?.nodes.length !== 0) continue;
      throw new ServiceRefusal(`Linear has no ${key} "${this.#config[key]}" that the key can see`);
    }
    this.#scopeExists = true;
    return found.viewer.name;
  }

  /** A lookup that fails must not cost the event. */
  async #backgroundOf(body: Delivery): Promise<Background> {
    if (!this.#hasKey || (issueIdOf(body) ?? senderOf(body)) === undefined) return { named: [] };
    const lookUp = (signal: AbortSignal) => readBackground(new LinearApi(this.#connection, signal), body);
    try {
      return await withinTime(this.#context.clock, undefined, lookUp, LOOKUP_TIMEOUT_MS);
    } catch (error) {
      this.#context.warn(`The names behind a webhook's ids could not be looked up: ${messageOf(error)}`);
      // No poll finds a notice later, so one that cannot be placed in a project has to be sent again.
      if (this.#config.project && !body.data && !body.issueData) {
        throw new HookRefusal(503, "The issue's project could not be looked up");
      }
      return { named: [] };
    }
  }
}
