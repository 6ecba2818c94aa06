/** What an absent field of a spec means. */
export const DEFAULTS = {
  poll_interval: '5m',
  event_retention: '7d',
  max_hops: 10,
  on_error: 'pass',
  wake: { cooldown: '0s', wait: '0s', max_wait: '10m', max_events: 500, timezone: 'UTC' },
  inbox_ttl: '1h',
  /** Unless the drain gives a limit of its own. */
  inbox_max_batch: 100,
  retry: { backoff: 'exponential', initial_delay: '1s', max_delay: '10m' },
  /** With no `max_attempts`, a wake is tried for this long. */
  retry_for: '24h',
  circuit_breaker: { failure_threshold: 5 },
  actor: { concurrency: 64, timeout: '30s' },
  agent: { concurrency: 4, budget: '120/1h', approval: 'strangers' },
} as const;
