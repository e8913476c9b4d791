/** What calls, their outcomes and their steps are called. */

import {
  withoutAdvice,
  type CallOutcome,
  type StepKind,
  type TrafficCall,
  type TrafficDetail,
  type Trigger,
} from '#api';
import type { Tone } from '#components/types';

export const outcomes: Record<CallOutcome, { tone: Tone; name: string }> = {
  ok: { tone: 'good', name: 'Answered' },
  degraded: { tone: 'warn', name: 'Degraded' },
  rejected: { tone: 'warn', name: 'Rejected' },
  failed: { tone: 'bad', name: 'Failed' },
  cancelled: { tone: 'neutral', name: 'Cancelled' },
};

/** The search knows a step by its key, so its name has no other words. */
export const stepNames: Record<StepKind, string> = {
  cache_hit: 'Cache hit',
  cache_stale: 'Stale cache',
  cache_miss: 'Cache miss',
  breaker: 'Breaker',
  probe: 'Probe',
  queue: 'Queue',
  overflow: 'Overflow',
  page_in: 'Page-in',
  dependency: 'Dependency',
  attempt: 'Attempt',
  translation: 'Translation',
  failover: 'Failover',
  fallback: 'Fallback',
  broke_off: 'Broke off',
  rate_limit: 'Rate limit',
  cap: 'Cap',
  hung_up: 'Hung up',
  tool_error: 'Tool error',
};

export const triggers: Record<Trigger, { name: string; tab: string }> = {
  schedule: { name: 'Schedule', tab: 'schedule' },
  hook: { name: 'Hook', tab: 'access' },
};

/** What was asked for. */
export const targetOf = ({ capability, model, path }: TrafficCall) => capability ?? model ?? (path || '/');

/** The answer to "why did this fail?". */
export function reasonOf(call: TrafficDetail): string | undefined {
  const { outcome, error, remedy, steps, status } = call;
  if (outcome === 'ok') return undefined;
  if (outcome === 'cancelled') return 'Its caller hung up before there was any answer.';
  const said = error ?? steps.findLast(({ kind }) => kind === 'tool_error')?.message;
  if (said) return remedy?.action?.kind === 'show_server_log' ? said : withoutAdvice(said, remedy);
  if (call.decisions.includes('cache_stale')) return 'Its source is in trouble, so the cache stood in.';
  const upstreams = steps.findLast(({ failed, target }) => failed && target === call.upstream);
  if (call.kind === 'model' || outcome === 'degraded')
    return (upstreams ?? steps.find(({ failed }) => failed))?.message;
  return `The capability itself answered ${status}. That is its own response, and no error of Sigil Console’s.`;
}
