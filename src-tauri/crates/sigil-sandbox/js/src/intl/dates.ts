// Writes a moment by a pattern.

import { type Day, dayIn, weekOf } from './calendars.ts';
import { cache, common } from './data.ts';
import type { Numerals } from './numerals.ts';
import { unsupported } from './options.ts';
import { literal, type Part } from './parts.ts';
import type { Patterns } from './patterns.ts';
import { fieldOf, TOKEN } from './skeletons.ts';
import { ZoneNames } from './zone-names.ts';
import type { Zone } from './zones.ts';

export interface Moment extends Day {
  epochSecond: number;
  weekday: number;
  hour: number;
  minute: number;
  second: number;
  millisecond: number;
}

const TYPES =
  'era year - month - - weekday - - day dayPeriod hour minute second fractionalSecond timeZoneName'.split(
    ' ',
  );
const DAY_MS = 86_400_000;
const CYCLE_MS = 146_097 * DAY_MS;

const widthOf = (length: number) => ['wide', 'narrow', 'short'][length - 4] ?? 'abbreviated';

const compiled = cache<(string | Part)[]>();

/** Its fields as runs of letters, and its text as parts. A narrow no-break space is plain, as in V8. */
function compile(pattern: string): (string | Part)[] {
  return compiled(pattern, () =>
    (pattern.replaceAll("''", '\0').match(TOKEN) ?? []).map((token) =>
      fieldOf(token) === undefined
        ? literal(
            token
              .replaceAll("'", '')
              .replaceAll('\0', "'")
              .replace(/[\u202f\u2009]/g, ' '),
          )
        : token,
    ),
  );
}

export class DateWriter {
  #zoneNames: ZoneNames | undefined;
  readonly #names = cache<Record<number, string | undefined>>();

  constructor(
    readonly tag: string,
    readonly calendar: string,
    readonly zone: Zone,
    readonly numerals: Numerals,
    readonly patterns: Patterns,
  ) {}

  moment(time: number): Moment {
    const epochSecond = Math.floor(time / 1000);
    // The calendar repeats every 400 years, and a local time may lie beyond what a Date can hold.
    const cycles = Math.trunc(time / CYCLE_MS);
    const local = new Date(time - cycles * CYCLE_MS + (this.zone.stateAt(epochSecond) >> 1) * 1000);
    const moment = dayIn(
      this.calendar,
      local.getUTCFullYear() + 400 * cycles,
      local.getUTCMonth() + 1,
      local.getUTCDate(),
    );
    return Object.assign(moment, {
      epochSecond,
      weekday: local.getUTCDay(),
      hour: local.getUTCHours(),
      minute: local.getUTCMinutes(),
      second: local.getUTCSeconds(),
      millisecond: local.getUTCMilliseconds(),
    });
  }

  parts(pattern: string, moment: Moment): Part[] {
    return compile(pattern).map((token) =>
      typeof token === 'string'
        ? { type: TYPES[fieldOf(token) ?? 0] ?? '', value: this.#field(token, moment, pattern) }
        : token,
    );
  }

  #name(path: string, index: number): string {
    const { data, path: calendar } = this.patterns;
    const find = () =>
      path.startsWith('eras') ? data.table(`${calendar}/${path}`) : data.list(`${calendar}/${path}`);
    return this.#names(path, find)[index] ?? '';
  }

  #field(run: string, moment: Moment, pattern: string): string {
    const [letter, length] = [run.charAt(0), run.length];
    const digits = (value: number, least = length) => this.numerals.write(String(value).padStart(least, '0'));
    const context = letter === 'L' || letter === 'c' ? 'stand-alone' : 'format';
    switch (letter) {
      case 'G':
        return this.#name(`eras/${widthOf(length)}`, moment.era);
      case 'y':
        if (
          this.calendar === 'japanese' &&
          moment.year === 1 &&
          this.tag.startsWith('ja') &&
          pattern.includes('年')
        )
          return '元';
        return digits(length === 2 ? moment.year % 100 : moment.year);
      case 'Y':
        return digits(this.#yearOfWeek(moment) % (length === 2 ? 100 : Infinity));
      case 'M':
      case 'L':
        return length < 3
          ? digits(moment.month)
          : this.#name(`monthNames/${context}/${widthOf(length)}`, moment.monthName);
      case 'E':
      case 'c':
      case 'e':
        return this.#name(`dayNames/${context}/${widthOf(length)}`, moment.weekday);
      case 'd':
        return digits(moment.day);
      case 'a':
        return this.#halfOfDay(moment, length);
      case 'B':
        return this.#periodOfDay(moment, length, pattern) ?? this.#halfOfDay(moment, length);
      case 'h':
        return digits(moment.hour % 12 || 12);
      case 'K':
        return digits(moment.hour % 12);
      case 'H':
        return digits(moment.hour);
      case 'k':
        return digits(moment.hour || 24);
      case 'm':
        return digits(moment.minute);
      case 's':
        return digits(moment.second);
      case 'S':
        return digits(Math.floor(moment.millisecond / 10 ** (3 - length)));
      case 'z':
      case 'v':
      case 'O':
        this.#zoneNames ??= new ZoneNames(this.tag, this.numerals);
        return this.#zoneNames.name(this.zone, moment.epochSecond, letter, length >= 4);
      default:
        return unsupported(`The date pattern "${pattern}" of the locale "${this.tag}"`);
    }
  }

  /** A week belongs to the year that has its deciding day, which for ISO weeks is Thursday. */
  #yearOfWeek({ year: own, month, day, weekday, epochSecond }: Moment): number {
    const isGregorian = ['buddhist', 'japanese', 'roc'].includes(this.calendar);
    const local = new Date((epochSecond + (this.zone.stateAt(epochSecond) >> 1)) * 1000);
    const year = isGregorian ? local.getUTCFullYear() : own;
    const [first = 1, least = 1] = weekOf(this.tag);
    const deciding = day - ((weekday + 8 - first) % 7) + 7 - least;
    return year + (month === 12 && deciding > 31 ? 1 : month === 1 && deciding < 1 ? -1 : 0);
  }

  #halfOfDay({ hour }: Moment, length: number): string {
    const key = length === 5 ? 'AmPmMarkersNarrow' : length === 4 ? 'AmPmMarkers' : 'AmPmMarkersAbbr';
    const [{ data }, half] = [this.patterns, hour < 12 ? 0 : 1];
    return (this.#name(key, half) || (data.list(`calendar/gregorian/${key}`)[half] ?? '')).replaceAll(
      '\u202f',
      ' ',
    );
  }

  /** Such as "in the evening". */
  #periodOfDay({ hour, minute, second }: Moment, length: number, pattern: string): string | undefined {
    const setOf = (id: string) => common('dayPeriods', 'locales', id) as string | undefined;
    const set = setOf(this.tag.replaceAll('-', '_')) ?? setOf(this.tag.split('-')[0] ?? '') ?? '';
    const rules = (common('dayPeriods', 'rules', set) ?? {}) as Record<
      string,
      Record<string, string | undefined>
    >;
    const names = (width: string) => this.patterns.data.table(`calendar/gregorian/dayPeriod/format/${width}`);
    const nameOf = (period = '') => names(widthOf(length))[period] ?? names('abbreviated')[period];
    const shows = (letter: string) =>
      compile(pattern).some((token) => typeof token === 'string' && token.startsWith(letter));
    const isNoon = hour === 12 && !(minute && shows('m')) && !(second && shows('s'));
    const period = Object.entries(rules).find(([, { from, before = '' }]) => {
      const [start, end] = [parseInt(from ?? ''), parseInt(before)];
      return start < end ? hour >= start && hour < end : hour >= start || hour < end;
    });
    return (isNoon && 'noon' in rules ? nameOf('noon') : undefined) ?? nameOf(period?.[0]);
  }
}
