/** How the charts name a time. */

import type { TrafficSeries } from '#api';
import { timeOfDay, timeOfWeek } from '#lib/format';

const TWO_DAYS_MS = 48 * 3_600_000;
const minutes = new Intl.DateTimeFormat(undefined, { timeStyle: 'short', hourCycle: 'h23' });
const weekdays = new Intl.DateTimeFormat(undefined, { weekday: 'short' });

/** A time of day alone would not say which point is meant. */
export const spansDays = ({ from, to }: TrafficSeries) => to - from > TWO_DAYS_MS;

export const timeIn = (series: TrafficSeries, at: number) =>
  spansDays(series) ? timeOfWeek(at) : timeOfDay(at);

/** Midnight is named by the day that it begins. */
export function tickLabel(at: number): string {
  const time = new Date(at);
  return (time.getHours() === 0 && time.getMinutes() === 0 ? weekdays : minutes).format(time);
}
