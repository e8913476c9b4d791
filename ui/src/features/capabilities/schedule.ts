import type { DeployRequest, Schedule } from '#api';
import { Failure } from '#api/failure';
import { parseJson } from '#lib/json';

/** A schedule as it is typed. With no `cron` there is none. */
export interface ScheduleDraft {
  cron: string;
  timezone: string;
  input: string;
  missed: Schedule['missed'];
}

/** What a deploy gives for no schedule. */
export const OFF = 'off';

export function fromSchedule(given: DeployRequest['schedule']): ScheduleDraft {
  const {
    cron = '',
    timezone,
    input,
    missed,
  }: Partial<Schedule> = typeof given === 'string' ? { cron: given } : { ...given };
  return {
    cron: cron.trim().toLowerCase() === OFF ? '' : cron,
    timezone: timezone ?? '',
    input: input === undefined || input === null ? '' : JSON.stringify(input),
    missed: missed ?? undefined,
  };
}

/** Throws a `Failure` for an input that is not JSON. Everything else is for the runtime to judge. */
export function toSchedule({ cron, timezone, input, missed }: ScheduleDraft): Schedule | undefined {
  if (!cron.trim()) return undefined;
  try {
    const parsed = input.trim() ? parseJson(input) : undefined;
    return { cron: cron.trim(), timezone: timezone.trim() || undefined, input: parsed, missed };
  } catch (thrown) {
    throw new Failure(`The schedule’s input is not JSON. ${Failure.from(thrown).message}`, {
      field: 'schedule.input',
    });
  }
}
