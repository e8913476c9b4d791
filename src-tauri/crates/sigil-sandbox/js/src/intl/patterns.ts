// Finds a locale's pattern for a skeleton, by the matching that UTS #35 describes and ICU refines:
// the nearest of the locale's patterns is taken, and its fields are brought to the widths asked for.

import { bundle, type Bundle, cache } from './data.ts';
import { fillText } from './parts.ts';
import {
  fieldOf,
  formOf,
  FRACTION,
  HOUR,
  MINUTE,
  MONTH,
  PERIOD,
  SECOND,
  Skeleton,
  TOKEN,
  WEEKDAY,
  YEAR,
} from './skeletons.ts';

export const STYLES = ['full', 'long', 'medium', 'short'];

/** By field, its key among the patterns that append one, and among the names of fields. */
const APPENDED = 'Era Year Quarter Month Week - Day-Of-Week - - Day - Hour Minute Second - Timezone'.split(
  ' ',
);
const NAMES = 'era year quarter month week - weekday - - day dayperiod hour minute second - zone'.split(' ');

const DATE_FIELDS = (1 << PERIOD) - 1;
const SECONDS = (1 << SECOND) | (1 << FRACTION);
const [EXTRA, MISSING] = [0x10000, 0x1000];

interface Candidate {
  skeleton: Skeleton;
  pattern: string;
  /** The data gives the skeleton, which is then not just that of the pattern. */
  isListed: boolean;
}

interface Match {
  candidate: Candidate;
  distance: number;
  missing: number;
}

export class Patterns {
  readonly data: Bundle;
  /** Where the calendar is in `data`. */
  readonly path: string;
  #candidates: Candidate[] | undefined;
  readonly #found = cache<string>();

  constructor(
    readonly tag: string,
    readonly calendar: string,
    /** The letter for the hour that the locale prefers. */
    readonly hour: string,
    readonly decimal: string,
    /** Whether the patterns of the four styles are among the candidates. */
    readonly hasStyles = true,
  ) {
    this.data = bundle('main', tag);
    this.path = `calendar/${calendar}`;
  }

  /** Four times, four dates, and ways to join them. A pattern may come with its numbering systems. */
  standard(index: number): string[] {
    return [this.data.list(`${this.path}/DateTimePatterns`)[index] ?? ''].flat();
  }

  join(style: number, date: string, time: string): string {
    const at = (path: string) => this.data.list(`${path}/DateTimePatterns%atTime`)[style];
    return fillText(
      at(this.path) ?? at('calendar/gregorian') ?? this.standard(9 + style)[0] ?? '',
      time,
      date,
    );
  }

  /** As they are for a tag whose `hc` asks for this letter. */
  forHour(hour: string, hasStyles = true): Patterns {
    return patternsOf(this.tag, this.calendar, hour, this.decimal, hasStyles);
  }

  /** Unless `sizesHour`, the hour keeps the width that the locale gives it. */
  best(text: string, sizesHour = false): string {
    return this.#found(`${text} ${String(sizesHour)}`, () => {
      const wanted = new Skeleton(text);
      const match = this.#nearest(wanted, -1);
      if (match.missing === 0 && match.distance < EXTRA)
        return this.#adjust(match.candidate, wanted, sizesHour);
      const date = this.#assemble(wanted, wanted.mask & DATE_FIELDS, sizesHour);
      const time = this.#assemble(wanted, wanted.mask & ~DATE_FIELDS, sizesHour);
      if (!date || !time) return date + time;
      const month = wanted.runs[MONTH]?.length;
      return this.join(month === 4 ? (wanted.runs[WEEKDAY] ? 0 : 1) : month === 3 ? 2 : 3, date, time);
    });
  }

  #gather(): Candidate[] {
    const [all, bases] = [new Map<string, Candidate>(), new Set<string>()];
    const add = (pattern: string, listed?: string) => {
      const skeleton = new Skeleton(listed ?? pattern);
      const key = skeleton.runs.join('');
      if (listed ? all.get(key)?.isListed : bases.has(skeleton.base)) return;
      if (!listed) bases.add(skeleton.base);
      all.set(key, { skeleton, pattern, isListed: listed !== undefined });
    };
    for (const letter of 'GyQMwWEDFdaHmsSv') add(letter);
    for (let index = 0; this.hasStyles && index < 8; index++) add(this.standard(index)[0] ?? '');
    for (const [listed, pattern] of Object.entries(
      this.data.table<unknown>(`${this.path}/availableFormats`),
    )) {
      if (typeof pattern === 'string') add(pattern, listed);
    }
    // Of two that are as near, the first in this order wins.
    const initial = ({ skeleton }: Candidate) => skeleton.runs.join('').charCodeAt(0);
    return [...all.values()].sort((left, right) => initial(left) - initial(right));
  }

  #nearest(wanted: Skeleton, mask: number): Match {
    const forms = wanted.forms.map((form, field) => (mask & (1 << field) ? form : 0));
    const matches = (this.#candidates ??= this.#gather()).map((candidate) => {
      let distance = 0;
      for (let field = 0; field < forms.length; field++) {
        const own = forms[field] ?? 0;
        const other = candidate.skeleton.forms[field] ?? 0;
        if (own !== other) distance += own === 0 ? EXTRA : other === 0 ? MISSING : Math.abs(own - other);
      }
      return { candidate, distance, missing: wanted.mask & mask & ~candidate.skeleton.mask };
    });
    return matches.reduce((best, next) =>
      (next.distance - best.distance || best.missing - next.missing) < 0 ? next : best,
    );
  }

  /** Appends the nearest pattern for what the first lacks. Like ICU, it does so only once. */
  #assemble(wanted: Skeleton, fields: number, sizesHour: boolean): string {
    if (fields === 0) return '';
    const first = this.#nearest(wanted, fields);
    const addsFraction = (first.missing & SECONDS) === 1 << FRACTION && (fields & SECONDS) === SECONDS;
    const pattern = this.#adjust(first.candidate, wanted, sizesHour, addsFraction);
    const missing = addsFraction ? first.missing & ~SECONDS : first.missing;
    if (missing === 0) return pattern;

    const second = this.#nearest(wanted, missing);
    const field = 31 - Math.clz32(missing & ~second.missing);
    const template = this.data.text(`${this.path}/appendItems/${APPENDED[field] ?? ''}`) ?? '{0} ├{2}: {1}┤';
    const name = this.data.text(`fields/${NAMES[field] ?? ''}/dn`) ?? `F${field}`;
    return fillText(template, pattern, this.#adjust(second.candidate, wanted, sizesHour), `'${name}'`);
  }

  #adjust(
    { pattern, skeleton, isListed }: Candidate,
    wanted: Skeleton,
    sizesHour: boolean,
    addsFraction = false,
  ): string {
    return pattern.replace(TOKEN, (token) => {
      const field = fieldOf(token) ?? -1;
      const run = wanted.runs[field];
      if (addsFraction && field === SECOND) return token + this.decimal + (wanted.runs[FRACTION] ?? '');
      if (!run) return token;

      const asked = run.charAt(0);
      let length = asked === 'E' ? Math.max(run.length, 3) : run.length;
      const isDigits = (skeleton.forms[field] ?? 0) > 0;
      const isMeant = skeleton.runs[field]?.length === length || formOf(token) > 0 !== isDigits;
      if (field === MINUTE || field === SECOND || (field === HOUR && !sizesHour)) length = token.length;
      else if (isListed && asked !== 'c' && asked !== 'e' && isMeant) length = token.length;

      let letter = [HOUR, MONTH, WEEKDAY, YEAR].includes(field) && asked !== 'Y' ? token.charAt(0) : asked;
      if (letter === 'E' && length < 3) letter = 'e';
      if (field === HOUR && /[hK]/.test(asked) === /[hK]/.test(this.hour)) letter = this.hour;
      return letter.repeat(length);
    });
  }
}

const known = cache<Patterns>();

export function patternsOf(...args: ConstructorParameters<typeof Patterns>): Patterns {
  return known(args.join(' '), () => new Patterns(...args));
}
