// Goes up beside the guard of a published schedule. Its Cron Trigger is in UTC, and so also fires at
// the hour that belongs to the other season.

import { Cron } from 'croner';

import type { Schedule } from './guard/manifest.ts';

export function isDue({ minutes, timezone }: Schedule, time: number): boolean {
  const cron = new Cron(minutes, { timezone, fixedTimeRule: 'no-wildcard', sloppyRanges: true });
  return cron.nextRun(new Date(time - 1000))?.getTime() === time;
}
