// Intl.DateTimeFormat.

import {
  calendarKey,
  CALENDARS,
  calendarsOf,
  checkCalendar,
  HOUR_CYCLES,
  hourCycleOf,
  letterOf,
} from './calendars.ts';
import { cache } from './data.ts';
import { DateWriter, type Moment } from './dates.ts';
import { Intervals } from './intervals.ts';
import { Choice, localeList } from './negotiate.ts';
import { numeralsOf } from './numerals.ts';
import { defined, Options, toNumber, unsupported } from './options.ts';
import { from, joined, type Part, tidy } from './parts.ts';
import { type Patterns, patternsOf, STYLES } from './patterns.ts';
import { fieldOf, HOUR, Skeleton, TOKEN } from './skeletons.ts';
import { zoneNamed } from './zones.ts';

const named = (letter: string, short = 1) => ({
  narrow: letter.repeat(5),
  long: letter.repeat(4),
  short: letter.repeat(short),
});
const counted = (letter: string) => ({ '2-digit': letter + letter, numeric: letter });

/** For each option, the letters of a skeleton that stand for each of its values. */
const COMPONENTS: Record<string, Record<string, string>> = {
  weekday: named('E', 3),
  era: named('G', 3),
  year: counted('y'),
  month: { ...named('M', 3), ...counted('M') },
  day: counted('d'),
  dayPeriod: named('B'),
  hour: counted('j'),
  minute: counted('m'),
  second: counted('s'),
  fractionalSecondDigits: { 1: 'S', 2: 'SS', 3: 'SSS' },
  timeZoneName: {
    long: 'zzzz',
    short: 'z',
    longOffset: 'OOOO',
    shortOffset: 'O',
    longGeneric: 'vvvv',
    shortGeneric: 'v',
  },
};

/** Which fields a caller is about, and so gets if it names none of them. */
export type Subject = 'date' | 'time' | 'all';

/** Tells the constructor that it serves one of Date's methods. */
export const SUBJECT = Symbol();

function readSkeleton(options: Options): string {
  let skeleton = '';
  for (const name in COMPONENTS) {
    if (options.get(name) === undefined) continue;
    const letters = COMPONENTS[name] ?? {};
    const value =
      name === 'fractionalSecondDigits'
        ? options.number(name, 1, 3)
        : options.choice(name, Object.keys(letters));
    skeleton += letters[value ?? ''] ?? '';
  }
  return skeleton;
}

function withDefaults(skeleton: string, subject?: Subject): string {
  const [hasDate, hasTime] = [/[EyMd]/.test(skeleton), /[BjmsS]/.test(skeleton)];
  if (subject === 'date') return hasDate ? skeleton : `${skeleton}yMd`;
  if (subject === 'time') return hasTime ? skeleton : `${skeleton}jms`;
  return hasDate || hasTime ? skeleton : skeleton + (subject ? 'yMdjms' : 'yMd');
}

const rewritten = cache<string>();

function withHour(pattern: string, letter: string): string {
  const rewrite = (token: string, _: string, at: number) =>
    fieldOf(token) === HOUR ? (pattern[at - 1] === 'd' ? ' ' : '') + letter.repeat(token.length) : token;
  return rewritten(letter + pattern, () => pattern.replace(TOKEN, rewrite));
}

/** `tagHour` is the letter that the tag's `hc` asks for. */
function styledPattern(
  patterns: Patterns,
  hour: string,
  tagHour?: string,
  dateStyle?: string,
  timeStyle?: string,
): string {
  const [dateIndex, timeIndex] = [STYLES.indexOf(dateStyle ?? ''), STYLES.indexOf(timeStyle ?? '')];
  const [date = '', numbering] = dateStyle ? patterns.standard(4 + dateIndex) : [];
  if (numbering && numbering !== 'y=jpanyear') unsupported(`A dateStyle with the numerals "${numbering}"`);
  if (!timeStyle) return date;
  const [time = ''] = tagHour
    ? [
        withHour(
          patterns.forHour(tagHour, false).best(tagHour + (['mmsszzzz', 'mmssz', 'mmss'][timeIndex] ?? 'mm')),
          tagHour,
        ),
      ]
    : patterns.standard(timeIndex);
  const pattern = dateStyle ? patterns.join(dateIndex, date, time) : time;
  const skeleton = new Skeleton(pattern);
  if (skeleton.runs[HOUR]?.startsWith(hour)) return pattern;
  return withHour(patterns.best(skeleton.text.replace(/[abB]/g, '').replace(/[hHkK]/g, hour), true), hour);
}

export class DateTimeFormat {
  readonly #locale: Choice;
  readonly #writer: DateWriter;
  readonly #pattern: string;
  readonly #hourCycle: string | undefined;
  readonly #styles: object | undefined;
  #intervals: Intervals | undefined;
  #format: ((date?: unknown) => string) | undefined;

  constructor(locales?: unknown, given?: unknown, ...[key, subject]: [unknown?, Subject?]) {
    if (key !== SUBJECT) subject = undefined;
    const [tags, options] = [localeList(locales), new Options(given, 'Intl.DateTimeFormat')];
    const locale = (this.#locale = new Choice('dates', tags, options));
    const tag = locale.name;
    const asked = options
      .keyword('calendar')
      ?.replace('islamicc', 'islamic-civil')
      .replace('ethiopic-amete-alem', 'ethioaa');
    const calendar =
      locale.keyword('ca', asked, (name) => CALENDARS.includes(name)) ?? calendarsOf(tag)[0] ?? '';
    checkCalendar(calendar);
    const numerals = numeralsOf(tag, locale.numberingSystem(options));

    const hour12 = options.flag('hour12');
    const inTag = locale.keyword('hc', undefined, (name) => HOUR_CYCLES.includes(name));
    const chosen = options.choice('hourCycle', HOUR_CYCLES);
    let cycle = chosen ?? inTag ?? hourCycleOf(tag);
    if (hour12 !== undefined) {
      const fits = inTag !== undefined && inTag < 'h23' === hour12;
      cycle = fits ? inTag : hour12 ? (tag === 'ja-JP' ? 'h11' : 'h12') : 'h23';
    }
    const hour = letterOf(cycle);

    const zone = zoneNamed(options.text('timeZone') ?? 'UTC');
    const patterns = patternsOf(
      tag,
      calendarKey(calendar),
      letterOf(hourCycleOf(tag)),
      numerals.symbols.decimal ?? '.',
    );
    this.#writer = new DateWriter(tag, calendar, zone, numerals, patterns);

    const skeleton = readSkeleton(options);
    options.choice('formatMatcher', ['basic', 'best fit']);
    const [dateStyle, timeStyle] = [options.choice('dateStyle', STYLES), options.choice('timeStyle', STYLES)];
    if (dateStyle ?? timeStyle) {
      if (skeleton)
        throw new TypeError('Invalid option : dateStyle and timeStyle go with no other component');
      if (subject === 'date' && timeStyle) throw new TypeError('Invalid option : timeStyle');
      if (subject === 'time' && dateStyle) throw new TypeError('Invalid option : dateStyle');
      this.#styles = { dateStyle, timeStyle };
      this.#pattern = styledPattern(patterns, hour, inTag && letterOf(inTag), dateStyle, timeStyle);
      if (timeStyle) this.#hourCycle = cycle;
    } else {
      const wanted = withDefaults(skeleton, subject);
      this.#pattern = withHour(patterns.best(wanted.replaceAll('j', hour), true), hour);
      if (wanted.includes('j')) this.#hourCycle = cycle;
    }
    if ((hour12 ?? chosen) !== undefined && this.#hourCycle !== inTag) locale.drop('hc');
  }

  resolvedOptions(): object {
    const { calendar, numerals, zone } = this.#writer;
    // As V8 does, this looks for the letters even in quoted text.
    const letters = this.#pattern
      .replace(/c{3,}/g, (run) => 'E'.repeat(run.length))
      .replace(/E+/g, (run) => run.padEnd(3, run))
      .replaceAll('j', ' ')
      .replace(/[hHkK]/g, 'j')
      .replaceAll('b', 'B')
      .replaceAll('L', this.#pattern.includes('M') ? '' : 'M');
    const components = Object.entries(COMPONENTS).map(([name, values]) => {
      const found = Object.keys(values).filter((value) => letters.includes(values[value] ?? ''));
      const [value] = found.sort((left, right) => (values[right]?.length ?? 0) - (values[left]?.length ?? 0));
      return [
        name,
        value && name === 'fractionalSecondDigits' ? letters.replace(/[^S]/g, '').length : value,
      ] as const;
    });
    return defined({
      locale: this.#locale.tag,
      calendar,
      numberingSystem: numerals.system,
      timeZone: zone.name,
      hourCycle: this.#hourCycle,
      hour12: this.#hourCycle && this.#hourCycle < 'h23',
      ...(this.#styles ?? Object.fromEntries(components)),
    });
  }

  formatToParts(date?: unknown): Part[] {
    return tidy(this.#writer.parts(this.#pattern, this.#moment(date)));
  }

  get format(): (date?: unknown) => string {
    return (this.#format ??= (date) => joined(this.#writer.parts(this.#pattern, this.#moment(date))));
  }

  formatRange(start: unknown, end: unknown): string {
    return joined(this.#range(start, end));
  }

  formatRangeToParts(start: unknown, end: unknown): Part[] {
    return tidy(this.#range(start, end));
  }

  #moment(date: unknown): Moment {
    const time = date === undefined ? Date.now() : Math.trunc(toNumber(date));
    if (!(Math.abs(time) <= 8.64e15)) throw new RangeError('Invalid time value');
    return this.#writer.moment(time);
  }

  #range(start: unknown, end: unknown): Part[] {
    if (start === undefined || end === undefined)
      throw new TypeError(`Invalid ${start === undefined ? 'start' : 'end'}Date : undefined`);
    const [first, second] = [this.#moment(start), this.#moment(end)];
    this.#intervals ??= new Intervals(this.#writer, this.#pattern, this.#hourCycle);
    return this.#intervals.parts(first, second) ?? from('shared', this.#writer.parts(this.#pattern, first));
  }
}
