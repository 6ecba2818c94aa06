/** What every reply of the model costs. */
export const USAGE = { input: 1000, output: 100 };

export function eventStream(events) {
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
  return { headers: { 'content-type': 'text/event-stream' }, body };
}
