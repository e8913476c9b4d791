import type { Slot } from '#api';
import { bytes, plural } from '#lib/format';

/** What a slot is doing, unless it is idle. */
export function activity({ state, in_flight }: Slot): string | undefined {
  if (state === 'loading') return 'paging in';
  if (state === 'evicting') return 'being evicted';
  return in_flight > 0 ? `${plural(in_flight, 'call')} running` : undefined;
}

/** Nothing on Cloudflare, which does not say. */
export function memoryOf({ memory_bytes }: Slot): string | undefined {
  return memory_bytes > 0 ? bytes(memory_bytes) : undefined;
}

/** A cell grows a step paler after a minute without use, after ten, and after an hour. */
const STEPS_MS = [60_000, 600_000, 3_600_000];
export const INTENSITIES = [100, 76, 54, 34];

/** How much of its colour a slot has left, in percent. */
export function intensity(slot: Slot, now: number): number {
  const idle = now - (slot.prewarmed_at ?? slot.last_access);
  const steps = activity(slot) ? 0 : STEPS_MS.filter((step) => idle >= step).length;
  return INTENSITIES[steps] ?? 0;
}
