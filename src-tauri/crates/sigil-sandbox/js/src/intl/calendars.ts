// Calendars, and what a region prefers.

import { cache, common } from './data.ts';
import { unsupported } from './options.ts';
import { likelyRegion } from './tags.ts';

declare const native: {
  /** The year, the month from 1, the day and the number of months in the year. */
  calendarDate(calendar: string, year: number, month: number, day: number): number[] | undefined;
};

/** In the order of the pattern letters in `HOUR_LETTERS`. */
export const HOUR_CYCLES = ['h11', 'h12', 'h23', 'h24'];
const HOUR_LETTERS = 'KhHk';

export const letterOf = (cycle: string): string => HOUR_LETTERS.charAt(HOUR_CYCLES.indexOf(cycle));

export const CALENDARS = (
  'buddhist chinese coptic dangi ethioaa ethiopic gregory hebrew indian islamic islamic-civil ' +
  'islamic-rgsa islamic-tbla islamic-umalqura iso8601 japanese persian roc'
).split(' ');

/** Those that ICU works out from the moon, in a way of its own. */
const ASTRONOMICAL = ['chinese', 'dangi', 'islamic', 'islamic-rgsa'];
const FIRST_MODERN_ERA = 232;

export interface Day {
  era: number;
  year: number;
  /** From 1. */
  month: number;
  /** Its place among the names of months. */
  monthName: number;
  day: number;
}

/** The calendar's name in the data. */
export function calendarKey(calendar: string): string {
  if (calendar === 'gregory') return 'gregorian';
  return calendar === 'ethioaa' ? 'ethiopic-amete-alem' : calendar;
}

export function checkCalendar(calendar: string): void {
  if (ASTRONOMICAL.includes(calendar)) unsupported(`The calendar "${calendar}"`);
}

export function calendarsOf(tag: string): string[] {
  const keys = common('supplementalData', 'calendarPreferenceData', likelyRegion(tag)) as
    string[] | undefined;
  return (keys ?? ['gregorian']).map((key) => CALENDARS.find((name) => calendarKey(name) === key) ?? key);
}

const cycles = cache<string>();

export function hourCycleOf(tag: string): string {
  return cycles(tag, () => {
    const preferred = (key: string) =>
      common('supplementalData', 'timeData', key, 'preferred') as string | undefined;
    const region = likelyRegion(tag);
    const letter = preferred(`${tag.split('-')[0] ?? ''}_${region}`) ?? preferred(region) ?? 'H';
    return HOUR_CYCLES[HOUR_LETTERS.indexOf(letter)] ?? 'h23';
  });
}

/** The first day of the week, the least days in the first week, and the weekend. Sunday is 1. */
export function weekOf(tag: string): number[] {
  const week = (region: string) => common('supplementalData', 'weekData', region) as number[] | undefined;
  return week(likelyRegion(tag)) ?? week('001') ?? [];
}

/** From a Gregorian date. */
export function dayIn(calendar: string, year: number, month: number, day: number): Day {
  const inEra = (era: number, count: number): Day => ({ era, year: count, month, monthName: month - 1, day });
  const around = (count: number, later = 1) =>
    count > 0 ? inEra(later, count) : inEra(1 - later, 1 - count);
  if (calendar === 'gregory' || calendar === 'iso8601') return around(year);
  if (calendar === 'buddhist') return inEra(0, year + 543);
  if (calendar === 'roc') return around(year - 1911);
  if (calendar === 'japanese') {
    const eras = common('supplementalData', 'calendarData', 'japanese', 'eras') as Record<
      number,
      { start: number[] }
    >;
    for (let era = Object.keys(eras).length - 1; era >= FIRST_MODERN_ERA; era--) {
      const [first = 0, firstMonth = 0, firstDay = 0] = eras[era]?.start ?? [];
      if ((year - first || month - firstMonth || day - firstDay) >= 0) return inEra(era, year - first + 1);
    }
  }

  const date = native.calendarDate(calendar === 'ethioaa' ? 'ethiopic' : calendar, year, month, day) ?? [];
  const [count = 0, ordinal = 0, dayOfMonth = 0, months] = date;
  // The Indian calendar counts on below one, and Temporal's polyfill tries that as it loads.
  if (months === undefined || (count < 1 && calendar !== 'indian'))
    unsupported(`The year ${year} in the calendar "${calendar}"`);
  [month, day] = [ordinal, dayOfMonth];
  if (calendar === 'ethioaa') return inEra(0, count + 5500);
  if (calendar !== 'hebrew') return inEra(calendar === 'coptic' || calendar === 'ethiopic' ? 1 : 0, count);
  // The names have the leap month Adar I in sixth place, and Adar II last.
  if (months === 13) return { ...inEra(0, count), monthName: month === 7 ? 13 : month - 1 };
  return { ...inEra(0, count), monthName: month > 5 ? month : month - 1 };
}
