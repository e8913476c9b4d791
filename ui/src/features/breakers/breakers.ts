import { api, type BreakerView } from '#api';
import { Live } from '#lib/live.svelte';

/** A closed breaker's count of failures changes with calls, and has no event of its own. */
export const liveBreakers = () => new Live(api.breakers, ['activity', 'breaker', 'capability', 'config']);

export const keyOf = ({ layer, target, version, caller }: BreakerView) =>
  `${layer} ${target} ${version} ${caller}`;
