import { api, Live, type BreakerView } from '#api';
import { visible } from '#lib/visible';

const MIN_AGE_MS = 500;

/** The end of a countdown makes a breaker half open, and no event tells of that. */
export function liveBreakers(): Live<BreakerView[]> {
  const live = new Live(api.breakers);
  $effect(() => {
    const ends = live.value?.flatMap(({ state, retry_at }) => (state === 'open' && retry_at) || []) ?? [];
    if (ends.length === 0 || !visible()) return;
    const timer = setTimeout(() => live.refresh(), Math.max(MIN_AGE_MS, Math.min(...ends) - Date.now()));
    return () => clearTimeout(timer);
  });
  return live;
}
