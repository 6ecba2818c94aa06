export function anEntry(more = {}) {
  return { timestamp: '2030-01-07T00:00:00.000Z', event_id: 'evt_1', trace_id: 'trc_1', phase: 'route.match', ...more };
}
