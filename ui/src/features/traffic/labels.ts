/** What calls, their outcomes and their steps are called. */

import type { CallOutcome, StepKind, TrafficCall, TrafficDetail, Trigger } from '#api';
import type { Tone } from '#components/types';

export const outcomes: Record<CallOutcome, { tone: Tone; name: string }> = {
  ok: { tone: 'good', name: 'Answered' },
  degraded: { tone: 'warn', name: 'Degraded' },
  rejected: { tone: 'warn', name: 'Rejected' },
  failed: { tone: 'bad', name: 'Failed' },
  cancelled: { tone: 'neutral', name: 'Cancelled' },
};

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
  attempt: 'Error',
  translation: 'Translation',
  failover: 'Failover',
  fallback: 'Fallback',
  broke_off: 'Broke off',
};

export const triggers: Record<Trigger, { name: string; tab: string }> = {
  schedule: { name: 'Schedule', tab: 'schedule' },
  hook: { name: 'Hook', tab: 'access' },
};

/** What was asked for. */
export const targetOf = ({ capability, model, path }: TrafficCall) => capability ?? model ?? (path || '/');

/** A few words on why a call did not go well. */
export function problemOf({ outcome, code, decisions }: TrafficCall): string | undefined {
  if (outcome === 'ok') return undefined;
  if (decisions.includes('broke_off')) return 'broke off';
  return code && outcome !== 'degraded' ? code.replaceAll('_', ' ') : outcome;
}

/** The answer to "why did this fail?". */
export function reasonOf(call: TrafficDetail): string | undefined {
  const { outcome, error, steps, status } = call;
  if (outcome === 'ok') return undefined;
  if (outcome === 'cancelled') return 'Its caller hung up before there was any answer.';
  if (error) return error;
  if (call.decisions.includes('cache_stale')) return 'Its source is in trouble, so the cache stood in.';
  const upstreams = steps.findLast(({ failed, target }) => failed && target === call.upstream);
  if (call.kind === 'model' || outcome === 'degraded')
    return (upstreams ?? steps.find(({ failed }) => failed))?.message;
  return `The capability itself answered ${status}. That is its own response, and no error of Sigil Console’s.`;
}
