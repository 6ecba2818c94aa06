import type { SlackConfig } from '../../generated/actor-slack';
import type { SlackRouteConfig } from '../../generated/actor-slack-route';
import type { Actor, Wake } from '../../sdk/actor';
import { deliveryOf, HttpClient } from '../../sdk/http/client';
import type { PluginContext } from '../../sdk/plugin';
import { Bot } from './bot';
import { textOfWake } from './text';
import { Threads } from './threads';

export function createActor(config: SlackConfig, context: PluginContext): Actor {
  return config.webhook_url === undefined ? asBot(config, context) : byWebhook(config.webhook_url, config, context);
}

function messageFor(wake: Wake, config: SlackConfig) {
  return {
    text: textOfWake(wake, (wake.rawConfig as SlackRouteConfig).text ?? config.text),
    thread_ts: (wake.config as SlackRouteConfig).thread_ts || undefined,
    // Otherwise Slack fetches any link in an event, and shows what it finds there.
    unfurl_links: false,
    unfurl_media: false,
  };
}

function byWebhook(url: string, config: SlackConfig, { clock, env }: PluginContext): Actor {
  const client = new HttpClient(url, env(), { 'content-type': 'application/json' });
  return {
    async deliver(wake, attempt) {
      // Only a wake from before the actor lost its token gets here.
      // Posting anyway could show a message in a channel that it was not meant for.
      const key = ['channel', 'thread_key'].find((each) => each in wake.rawConfig);
      if (key) return { status: 'rejected', reason: `The route's "${key}" needs a bot token, not an incoming webhook` };
      const body = JSON.stringify(messageFor(wake, config));
      return deliveryOf(await client.send({ body, statusOnly: true }, attempt), clock);
    },
    probe: (options) => client.reach(options),
  };
}

function asBot(config: SlackConfig, context: PluginContext): Actor {
  const bot = new Bot(config, context);
  const threads = new Threads(context);
  return {
    async deliver(wake, attempt) {
      const { channel, thread_key } = wake.config as SlackRouteConfig;
      const message = { channel: channel || config.channel, ...messageFor(wake, config) };
      if (message.thread_ts || !thread_key) return (await bot.post(message, attempt)).delivery;
      const { delivery } = await threads.within(`${message.channel} ${thread_key}`, async (thread) => {
        const reply = thread && (await bot.post({ ...message, thread_ts: thread }, attempt));
        // A thread whose first message was deleted gives way to a new one.
        if (reply && reply.error !== 'thread_not_found') return { ...reply, thread };
        const first = await bot.post(message, attempt);
        return { ...first, thread: first.ts };
      });
      return delivery;
    },
    probe: async ({ signal, offline }) => (offline ? [] : [await bot.probe(signal)]),
  };
}
