// Intl.Locale.

import { isObject, toText } from '../shared/webidl.ts';
import { calendarsOf, HOUR_CYCLES, hourCycleOf, weekOf } from './calendars.ts';
import { bundle } from './data.ts';
import { Options } from './options.ts';
import { baseName, canonicalize, changed, parseTag, type Tag, writeTag } from './tags.ts';
import { collationsOf } from './values.ts';
import { zonesOf } from './zones.ts';

declare const native: { isRightToLeft(tag: string): boolean | undefined };

const SUBTAGS = {
  language: /^([a-z]{2,3}|[a-z]{5,8})$/i,
  script: /^[a-z]{4}$/i,
  region: /^([a-z]{2}|\d{3})$/i,
  variants: /^(\b([a-z\d]{5,8}|\d[a-z\d]{3})(-(?!$)|$))+$/i,
};
const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];

export class Locale {
  readonly #tag: Tag;

  constructor(text: unknown, given?: unknown) {
    if (typeof text !== 'string' && !isObject(text)) {
      throw new TypeError("First argument to Intl.Locale constructor can't be empty or missing");
    }
    const [tag, options] = [parseTag(canonicalize(toText(text))), new Options(given, 'Intl.Locale')];
    for (const name of ['language', 'script', 'region', 'variants'] as const) {
      const value = options.text(name);
      if (value === undefined) continue;
      if (!SUBTAGS[name].test(value)) throw new RangeError('Incorrect locale information provided');
      tag[name] = value;
    }
    const day = options.text('firstDayOfWeek');
    const keywords = {
      ca: options.keyword('calendar'),
      co: options.keyword('collation'),
      fw: day && /^[0-7]$/.test(day) ? DAYS[Number(day)] : options.keyword('firstDayOfWeek'),
      hc: options.choice('hourCycle', HOUR_CYCLES),
      kf: options.choice('caseFirst', ['upper', 'lower', 'false']),
      kn: options.flag('numeric')?.toString(),
      nu: options.keyword('numberingSystem'),
    };
    for (const [key, value] of Object.entries(keywords))
      if (value !== undefined) tag.keywords.set(key, value);
    this.#tag = parseTag(canonicalize(writeTag(tag)));
  }

  toString(): string {
    return writeTag(this.#tag);
  }

  maximize(): Locale {
    return new Locale(changed('maximize', writeTag(this.#tag)));
  }

  minimize(): Locale {
    return new Locale(changed('minimize', writeTag(this.#tag)));
  }

  get language(): string {
    return this.#tag.language;
  }

  get script(): string | undefined {
    return this.#tag.script;
  }

  get region(): string | undefined {
    return this.#tag.region;
  }

  get variants(): string | undefined {
    return this.#tag.variants;
  }

  get baseName(): string {
    return baseName(this.#tag);
  }

  get calendar(): string | undefined {
    return this.#tag.keywords.get('ca');
  }

  get caseFirst(): string | undefined {
    return this.#tag.keywords.get('kf');
  }

  get collation(): string | undefined {
    return this.#tag.keywords.get('co');
  }

  get firstDayOfWeek(): string | undefined {
    return this.#tag.keywords.get('fw');
  }

  get hourCycle(): string | undefined {
    return this.#tag.keywords.get('hc');
  }

  get numeric(): boolean {
    return this.#tag.keywords.get('kn') === '';
  }

  get numberingSystem(): string | undefined {
    return this.#tag.keywords.get('nu');
  }

  getCalendars(): string[] {
    return this.calendar ? [this.calendar] : calendarsOf(this.baseName);
  }

  getCollations(): string[] {
    return this.collation ? [this.collation] : collationsOf(this.baseName);
  }

  getHourCycles(): string[] {
    return [this.hourCycle ?? hourCycleOf(this.baseName)];
  }

  getNumberingSystems(): string[] {
    return [this.numberingSystem ?? bundle('main', this.baseName).text('NumberElements/default') ?? 'latn'];
  }

  getTimeZones(): string[] | undefined {
    return this.region === undefined ? undefined : zonesOf(this.region);
  }

  getTextInfo(): object {
    return { direction: native.isRightToLeft(this.baseName) ? 'rtl' : 'ltr' };
  }

  getWeekInfo(): object {
    // ICU counts from Sunday, and the standard from Monday.
    const days = weekOf(this.baseName).map((day) => day - 1 || 7);
    const chosen = DAYS.lastIndexOf(this.firstDayOfWeek ?? '');
    return { firstDay: chosen > 0 ? chosen : days[0], weekend: [...new Set([days[2], days[4]])].sort() };
  }
}
