import type { EvictionCause, PageInCause } from '#api';
import { serverTarget } from '#lib/targets';
import type { Eviction, Swap } from './swaps';

const evictions: Record<EvictionCause, string> = {
  capacity: 'Its slot was needed',
  memory: 'Its memory was needed',
  resized: 'Slots were lowered',
  manual: 'Evicted by hand',
  expired: 'It expired',
  removed: 'It was removed',
  stopped: 'It hit a limit or crashed',
  switched: 'The backend was switched',
  idle: 'It was idle',
  changed: 'Its settings or keys changed',
};

const pageIns: Record<PageInCause, string> = {
  call: 'It was called',
  deploy: 'It was deployed',
  warm: 'Warmed by hand',
  prewarm: 'Prewarmed, as often used',
  restore: 'Brought back at the start',
};

const pageInSuffixes: Record<PageInCause, string> = {
  call: 'a call',
  deploy: 'a deploy',
  warm: 'warming by hand',
  prewarm: 'prewarming',
  restore: 'the start',
};

export function swapReason({ left, came }: Swap): string {
  // A server is not deployed, but it starts once it is added or changed, so that its tools are known.
  if (came?.cause === 'deploy' && serverTarget(came.capability))
    return left ? `${evictionReason(left)} a server to list its tools` : 'Started to list its tools';
  if (!left) return came ? pageIns[came.cause] : '';
  return came ? `${evictionReason(left)} ${pageInSuffixes[came.cause]}` : evictions[left.cause];
}

/** With the words that lead to its successor, if it has one. */
export function evictionReason({ cause, successor }: Eviction): string {
  if (!successor) return evictions[cause];
  return evictions[cause] + (cause === 'capacity' || cause === 'memory' ? ' for' : ', and made way for');
}
