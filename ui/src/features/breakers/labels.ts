import type { BreakerState, BreakerView } from '#api';
import type { Tone } from '#components/types';

export const stateLabels: Record<BreakerState, [Tone, string]> = {
  closed: ['good', 'Closed'],
  open: ['bad', 'Open'],
  half_open: ['warn', 'Half open'],
};

/** The caller of every call that comes through a capability's hook. It is no agent. */
export const HOOK_CALLER = '@hook';

export const callerName = (caller: string) => (caller === HOOK_CALLER ? 'its hook' : caller);

export const nameOf = ({ target, caller }: BreakerView) =>
  caller ? `${target} for ${callerName(caller)}` : target;

export const keyOf = ({ target, version, caller }: BreakerView) => `${target} ${version} ${caller}`;
