// A script's Cron Triggers. They are in UTC, and their weekdays run from 1, Sunday, to 7.

import { Cron } from 'croner';
import { z } from 'zod';

import type { Script } from '../account.ts';
import { fail, success } from './envelope.ts';
import { bodyOf, type Call, type Route } from './route.ts';

function read(cron: string): Cron {
  return new Cron(cron, { timezone: 'UTC', mode: '5-part', alternativeWeekdays: true });
}

/** The triggers that fire at this minute. */
export function firing({ crons }: Script, time: number): string[] {
  return crons.filter((cron) => read(cron).match(new Date(time)));
}

export function scheduleRoutes(path: string, existing: (call: Call) => Script): Route[] {
  const list = ({ crons }: Script) => success({ schedules: crons.map((cron) => ({ cron })) });
  const replace = (call: Call) => {
    const { account } = call;
    const script = existing(call);
    const crons = bodyOf(call, z.array(z.object({ cron: z.string() }))).map(({ cron }) => cron);
    try {
      crons.forEach(read);
    } catch {
      fail(10100, 'invalid cron string');
    }
    const others = [...account.scripts.values()].flatMap((it) => (it === script ? [] : it.crons));
    if (others.length + crons.length > (account.settings.plan === 'free' ? 5 : 250)) {
      fail(10072, 'workers.api.error.too_many_crons');
    }
    if (script.foreign) account.foreignTouched.add(script.name);
    script.crons = crons;
    return list(script);
  };
  return [
    [`GET ${path}/schedules`, 'schedules', (call) => list(existing(call))],
    [`PUT ${path}/schedules`, 'schedules', replace],
  ];
}
