import type { UsageRow } from '#api';

/** One call of 100 tokens. */
export const row = (agent: string, model: string, cost: number | null): UsageRow => ({
  day: '2026-01-31',
  agent,
  upstream: 'hosted',
  model,
  calls: 1,
  input_tokens: 90,
  cached_input_tokens: 40,
  cache_write_tokens: 0,
  output_tokens: 10,
  estimated_calls: 0,
  cost_usd: cost,
  priced_cost_usd: cost ?? 0,
  unpriced_calls: cost === null ? 1 : 0,
});
