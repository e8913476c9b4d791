/** Views for the unit tests. */

import type { PoolView, UpstreamView } from '#api';

export function upstream(name: string, given: Partial<UpstreamView> = {}): UpstreamView {
  return {
    name,
    preset: 'custom',
    url: 'http://first.test/v1',
    endpoints: [{ api: 'openai', url: 'http://first.test/v1/chat/completions' }],
    profile: 'local',
    remote: false,
    hosted: false,
    serves: [],
    models: {},
    pools: [],
    state: 'up',
    breaker: {
      layer: 'inference',
      target: name,
      state: 'closed',
      reason: null,
      held: false,
      consecutive_failures: 0,
      failure_threshold: 5,
      window_calls: 0,
      window_failures: 0,
    },
    resting: [],
    queue: { in_flight: 0, waiting: [0, 0, 0], tokens_in_flight: 0 },
    latency: { calls: 0, failures: 0 },
    calls: 0,
    failures: 0,
    tokens_today: 0,
    ...given,
  };
}

export function pool(name: string, upstreams: string[], uses: PoolView['uses'] = []): PoolView {
  return { name, upstreams, pick: 'failover', shared_connections: false, demote: false, lineups: [], uses };
}
