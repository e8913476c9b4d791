const DAY_MS = 86_400_000;

/** By UTC, as in `2026-01-31`. */
export const dayOf = (at: number) => new Date(at).toISOString().slice(0, 10);

/** The oldest first. */
export function daysUntil(today: string, period: number | 'month'): string[] {
  const length = period === 'month' ? Number(today.slice(8)) : period;
  return Array.from({ length }, (_, index) => dayOf(Date.parse(today) - (length - 1 - index) * DAY_MS));
}
