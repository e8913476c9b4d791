// Writes a range of dates. A locale has patterns such as `MMM d – d, y`, chosen by the skeleton and
// by the largest field in which the two ends differ. Without one, both ends are written in full.

import { letterOf } from './calendars.ts';
import type { DateWriter, Moment } from './dates.ts';
import { fill, fillText, type Part, unquote } from './parts.ts';
import type { Patterns } from './patterns.ts';
import { fieldOf, HOUR, MONTH, PERIOD, Skeleton, TOKEN } from './skeletons.ts';

/** The fields that can differ, from the largest, and the letters that show each or a finer one. */
const LEVELS: [letter: string, valueOf: (moment: Moment) => unknown, shownBy: RegExp][] = [
  ['G', (moment) => moment.era, /[GyMLdEcaBhHkKmsS]/],
  ['y', (moment) => moment.year, /[yMLdEcaBhHkKmsS]/],
  ['M', (moment) => moment.month, /[MLdEcaBhHkKmsS]/],
  ['d', (moment) => moment.day, /[dEcahHkKmsS]/],
  ['a', (moment) => moment.hour < 12, /[ahHkKmsS]/],
  ['h', (moment) => moment.hour, /[hHkKmsS]/],
  ['m', (moment) => moment.minute, /[msS]/],
  ['s', (moment) => moment.second, /[sS]/],
  ['S', (moment) => moment.millisecond, /S/],
];
const DATE_LETTERS = 'GyMd';

const isShown = (skeleton: string, letter: string) =>
  LEVELS.find(([own]) => own === letter)?.[2].test(skeleton);
const count = (text: string, letter: string) => text.split(letter).length - 1;

interface Nearest {
  skeleton: string;
  /** It has the same fields. */
  fits: boolean;
  isExact: boolean;
}

export class Intervals {
  readonly #skeleton: string;
  readonly #date: string;
  readonly #time: string;
  /** The two again, with widths evened out as they are for matching. */
  readonly #plain: [date: string, time: string];
  readonly #generator: Patterns;
  readonly #listed: string[];
  /** By the letter of the largest difference. */
  readonly #patterns = new Map<string, string | undefined>();
  readonly #isMatched: boolean;

  constructor(
    readonly writer: DateWriter,
    pattern: string,
    hourCycle: string | undefined,
  ) {
    const { patterns } = writer;
    this.#generator = hourCycle ? patterns.forHour(letterOf(hourCycle)) : patterns;
    const { data, path } = patterns;
    const { text, runs } = new Skeleton(pattern);
    this.#listed = Object.keys(data.table(`${path}/intervalFormats`)).filter((key) => key !== 'fallback');
    this.#skeleton = text;
    this.#date = runs.slice(0, PERIOD).join('');

    const hour =
      runs[HOUR] &&
      (/[hKk]/.exec(this.#generator.best(runs[HOUR]?.charAt(0) ?? '').replace(/'.*?'/g, ''))?.[0] ?? 'H');
    const period =
      hour && /[Hk]/.test(hour) ? '' : (runs[PERIOD] ?? '').replace(hour ? /(?<=^.{3}).$/ : '', '');
    this.#time = [period, hour, ...runs.slice(HOUR + 1)].join('').replaceAll('O', '');
    const time = this.#time.replace(/([mzv])\1+/g, '$1');
    const date = this.#date
      .replace(/(?<!M)MM(?!M)/, 'M')
      .replace(/(?<!E)EEE(?!E)/, 'E')
      .replace('dd', 'd');

    this.#plain = [date, time];

    const nearest = this.#nearest(time || date);
    this.#isMatched = nearest.fits;
    if (nearest.fits && time) this.#findTimePatterns(time, nearest);
    else if (nearest.fits) this.#findDatePatterns(date, nearest);
  }

  /** Nothing if the two ends would look the same. */
  parts(start: Moment, end: Moment): Part[] | undefined {
    const [letter] = LEVELS.find(([, valueOf]) => valueOf(start) !== valueOf(end)) ?? [];
    if (letter === undefined) return undefined;
    const { writer } = this;
    const { data, path } = writer.patterns;
    const best = (skeleton: string) => this.#generator.best(skeleton);
    const fallback = (data.text(`${path}/intervalFormats/fallback`) ?? '').replace(/[\u2009\u202f]/g, ' ');
    const inFull = (pattern: string) =>
      fill(fallback, [writer.parts(pattern, start), writer.parts(pattern, end)]);
    const joiner = data.list('calendar/gregorian/DateTimePatterns')[8] ?? '';
    const isSameDay = !DATE_LETTERS.includes(letter);

    let pattern = this.#patterns.get(letter);
    if (pattern !== undefined) {
      if (this.#date && this.#time) pattern = fillText(joiner, pattern, best(this.#date));
      const seen = new Set<string>();
      const isRepeat = ([token]: RegExpExecArray) =>
        fieldOf(token) !== undefined && seen.size === seen.add(token.charAt(0)).size;
      const split = [...pattern.matchAll(TOKEN)].find(isRepeat)?.index;
      if (split === undefined) return undefined;
      return attribute([
        ...writer.parts(pattern.slice(0, split), start),
        ...writer.parts(pattern.slice(split), end),
      ]);
    }
    if (!isSameDay && this.#time && !this.#date)
      return attribute(inFull(best((letter === 'G' ? 'GyMd' : 'yMd') + this.#time)));
    if (!isSameDay && this.#time && this.#isMatched && !this.#date.includes(letter)) {
      const added = Array.from(DATE_LETTERS.slice(DATE_LETTERS.indexOf(letter))).filter(
        (it) => !this.#date.includes(it),
      );
      return attribute(inFull(best(added.join('') + this.#skeleton)));
    }
    if (!isShown(this.#skeleton, letter)) return undefined;
    if (!isSameDay || !this.#date || !this.#time) return attribute(inFull(best(this.#skeleton)));
    const [date, time] = this.#plain;
    return attribute(
      fill(unquote(joiner).replaceAll('\u202f', ' '), [inFull(best(time)), writer.parts(best(date), start)]),
    );
  }

  #listedPattern(skeleton: string, letter: string): string | undefined {
    const { data, path } = this.writer.patterns;
    const forms = data.table(`${path}/intervalFormats/${skeleton}`);
    const keys = letter === 'a' ? 'aB' : letter === 'h' ? 'hH' : letter;
    return Object.entries(forms).find(([key]) => keys.includes(key))?.[1];
  }

  #nearest(skeleton: string): Nearest {
    const plain = skeleton
      .replaceAll('z', 'v')
      .replaceAll('k', 'H')
      .replaceAll('K', 'h')
      .replace(/[ab]/g, '');
    let [nearest, least] = [{ skeleton: '', fits: false, isExact: false }, Infinity];
    for (const listed of this.#listed) {
      let distance = 0;
      for (const letter of new Set(plain + listed)) {
        const [own, other] = [count(plain, letter), count(listed, letter)];
        if (!own || !other) distance += 0x1000;
        else distance += letter === 'M' && own > 2 !== other > 2 ? 0x100 : Math.abs(own - other);
      }
      if (distance >= least) continue;
      [nearest, least] = [
        { skeleton: listed, fits: distance < 0x1000, isExact: distance === 0 && plain === skeleton },
        distance,
      ];
    }
    return nearest;
  }

  #findTimePatterns(skeleton: string, { skeleton: listed }: Nearest): void {
    for (const letter of 'mha') {
      const pattern =
        this.#listedPattern(listed, letter) ??
        (letter === 'a' ? this.#listedPattern(listed, 'h') : undefined);
      this.#patterns.set(letter, pattern && widen(pattern, skeleton, listed));
    }
  }

  /** Where a field differs that was not asked for, the pattern of a skeleton that has it will do. */
  #findDatePatterns(skeleton: string, { skeleton: listed, isExact }: Nearest): void {
    let [longer, longerListed] = ['', ''];
    for (const letter of 'dMyG') {
      let [pattern, source] = [this.#listedPattern(listed, letter), listed];
      if (pattern === undefined && isShown(listed, letter)) {
        const isShared = longer !== '' && skeleton === longer;
        [longer, longerListed] = [letter + skeleton, letter + listed];
        if (isShared) [skeleton, listed, source] = [longer, longerListed, longerListed];
        pattern = this.#listedPattern(longerListed, letter);
        const other = pattern === undefined && isExact ? this.#nearest(longerListed) : undefined;
        if (other?.fits) [pattern, source] = [this.#listedPattern(other.skeleton, letter), other.skeleton];
      }
      this.#patterns.set(letter, pattern && widen(pattern, skeleton, source));
      if (letter === 'M' && pattern && longer) [skeleton, listed] = [longer, longerListed];
    }
  }
}

/** Gives the pattern of the skeleton `listed` the widths and letters of `skeleton`. */
function widen(pattern: string, skeleton: string, listed: string): string {
  const swaps: Record<string, string | undefined> = { v: 'z', h: 'K', H: 'k' };
  return pattern.replace(TOKEN, (token) => {
    const field = fieldOf(token);
    if (field === undefined) return token;
    const swap = swaps[token.charAt(0)];
    const letter = swap && skeleton.includes(swap) ? swap : token.charAt(0);
    const key = field === MONTH && !pattern.includes('M') ? 'M' : letter;
    const isAsListed = count(listed, key) === token.length;
    return letter.repeat(isAsListed ? Math.max(count(skeleton, key), token.length) : token.length);
  });
}

/** Each end reaches from the first to the last of the fields that are written twice. */
function attribute(parts: Part[]): Part[] | undefined {
  const pairs = parts.flatMap(({ type }, first) => {
    const second = parts.findIndex((other, index) => index > first && other.type === type);
    return type === 'literal' || second < 0 ? [] : [[first, second]];
  });
  if (pairs.length === 0) return undefined;
  const isIn = (end: number, index: number) =>
    pairs.some((pair) => (pair[end] ?? 0) <= index) && pairs.some((pair) => (pair[end] ?? 0) >= index);
  return parts.map((part, index) => ({
    ...part,
    source: isIn(0, index) ? 'startRange' : isIn(1, index) ? 'endRange' : 'shared',
  }));
}
