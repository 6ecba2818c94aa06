// What Slack's events, slash commands and interactions say about themselves.
import type { Field, Particulars } from './particulars';

export function describeSlack(field: Field): Particulars {
  const type = field('type');
  if (type === 'url_verification') return { handshake: { challenge: field('challenge') } };
  const command = field('command');
  // The event for an edit has the message, and so its author, one level down.
  const message = field('event.subtype') === 'message_changed' ? 'event.message' : 'event';
  const bot = field(`${message}.bot_id`);
  return {
    kind: field('event.type') ?? type ?? (command && `command.${command.slice(1)}`),
    deliveryId: field('event_id') ?? field('trigger_id'),
    author: field(`${message}.user`) ?? bot ?? field('user.id') ?? field('user_id'),
    isBot: bot !== undefined,
    // An app hears its own posts, so a route that answers messages would answer itself for ever.
    ignored: bot && isOwn(field, message) ? "It is the app's own message" : undefined,
    // Slack shows the reply to a command to its user, and takes the reply to a modal for an instruction.
    wantsEmptyReply: field('event.type') === undefined,
  };
}

function isOwn(field: Field, message: string): boolean {
  const app = field(`${message}.app_id`) ?? field(`${message}.bot_profile.app_id`);
  if (app !== undefined) return app === field('api_app_id');
  const user = field(`${message}.user`);
  return user !== undefined && user === field('authorizations[0].user_id');
}
