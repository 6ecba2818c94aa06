import type { OrgEvent } from '../graph/event';
import type { Group } from '../graph/turn';

/** The event that tells an agent that its inbox has something in it. Its shape is OrgLoop 0.7.9's. */
export function inboxNotice({ key, waiting, firstAt }: Group, wakeId: string, now: number): OrgEvent {
  const digits = wakeId.slice(wakeId.indexOf('_') + 1);
  return {
    id: `evt_inbox-notify-${now}-${digits.slice(-6)}`,
    timestamp: new Date(now).toISOString(),
    source: 'orgloop',
    type: 'message.received',
    provenance: { platform: 'orgloop' },
    payload: {
      kind: 'inbox.notification',
      pending_count: waiting,
      session_key: key,
      oldest_event_at: new Date(firstAt).toISOString(),
      drain_command: `orgloop inbox drain --key ${shellWord(key)} --format json`,
      instructions: 'Events are waiting in your inbox. Run drain_command to read them, and act on the latest state.',
    },
    trace_id: `trc_${digits}`,
  };
}

/** The key may come from a payload, and an agent will give this command to a shell. */
function shellWord(text: string): string {
  return /^[\w .:/#@+=,-]*$/.test(text) ? `"${text}"` : `'${text.replaceAll("'", "'\\''")}'`;
}
