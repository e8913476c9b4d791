import type { ConfigView } from '#api';
import { flatten } from '#lib/flatten';

type Key = 'timeout' | 'cpu_time' | 'max_cpu_time' | 'memory_mb' | 'max_memory_mb';

/** What a capability on this machine gets, and the most that it may ask for, as Settings spells them. */
export function localLimits({ effective }: ConfigView): Partial<Record<Key, string>> {
  return Object.fromEntries(flatten((effective as { local: object }).local));
}
