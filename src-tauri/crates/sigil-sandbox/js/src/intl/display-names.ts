// Intl.DisplayNames.

import { toText } from '../shared/webidl.ts';
import { calendarKey } from './calendars.ts';
import { bundle } from './data.ts';
import { Choice, localeList } from './negotiate.ts';
import { defined, Options, WIDTHS } from './options.ts';
import { fillText } from './parts.ts';
import { parseTag, tryCanonicalize } from './tags.ts';
import { currencyOf } from './units.ts';

const CODES = {
  language: /^[a-z]{2,8}(-[a-z\d]{2,8})*$/i,
  region: /^([a-z]{2}|\d{3})$/i,
  script: /^[a-z]{4}$/i,
  currency: /^[a-z]{3}$/i,
  calendar: /^[a-z\d]{3,8}(-[a-z\d]{3,8})*$/i,
  dateTimeField:
    /^(era|year|quarter|month|weekOfYear|weekday|day|dayPeriod|hour|minute|second|timeZoneName)$/,
};
const FIELDS: Record<string, string | undefined> = {
  weekOfYear: 'week',
  dayPeriod: 'dayperiod',
  timeZoneName: 'zone',
};

export class DisplayNames {
  readonly #resolved;

  constructor(locales: unknown, given: unknown) {
    const [tags, options] = [localeList(locales), new Options(given, 'Intl.DisplayNames', true)];
    const locale = new Choice('dates', tags, options).tag;
    const style = options.choice('style', WIDTHS) ?? 'long';
    const type = options.choice('type', Object.keys(CODES) as (keyof typeof CODES)[]);
    if (type === undefined) throw new TypeError('Intl.DisplayNames needs the option type');
    const fallback = options.choice('fallback', ['code', 'none']) ?? 'code';
    const display = options.choice('languageDisplay', ['dialect', 'standard']) ?? 'dialect';
    this.#resolved = {
      locale,
      style,
      type,
      fallback,
      languageDisplay: type === 'language' ? display : undefined,
    };
  }

  resolvedOptions(): object {
    return defined(this.#resolved);
  }

  of(given: unknown): string | undefined {
    const [{ locale, style, type, fallback }, text] = [this.#resolved, toText(given)];
    const code = type === 'language' ? tryCanonicalize(text) : text;
    if (code === undefined || !CODES[type].test(text)) throw new RangeError(`Invalid ${type} code : ${text}`);
    const upper = code.toUpperCase();
    switch (type) {
      case 'language':
        return this.#language(code);
      case 'region':
        return this.#name('region', 'Countries', code);
      case 'script':
        return this.#name('lang', 'Scripts', code);
      case 'currency':
        return currencyOf(locale, upper)[1] ?? (fallback === 'code' ? upper : undefined);
      case 'calendar':
        return this.#name('lang', 'Types/calendar', calendarKey(code.toLowerCase()));
      case 'dateTimeField':
        return bundle('main', locale).text(
          `fields/${FIELDS[code] ?? code}${style === 'long' ? '' : `-${style}`}/dn`,
        );
    }
  }

  #find(tree: 'lang' | 'region', table: string, code: string): string | undefined {
    const data = bundle(tree, this.#resolved.locale);
    const short = this.#resolved.style === 'long' ? undefined : data.text(`${table}%short/${code}`);
    return short ?? data.text(`${table}/${code}`);
  }

  #name(tree: 'lang' | 'region', table: string, code: string): string | undefined {
    return this.#find(tree, table, code) ?? (this.#resolved.fallback === 'code' ? code : undefined);
  }

  /** "British English" as a dialect, or else "English (United Kingdom)". */
  #language(code: string): string | undefined {
    const { language, script, region, variants } = parseTag(code);
    const nameOf = (subtags: unknown[]) => this.#find('lang', 'Languages', [language, ...subtags].join('_'));
    const subtags = [script, region].filter(Boolean);
    const dialect = this.#resolved.languageDisplay === 'dialect' && nameOf(subtags) ? subtags : [];
    const name = nameOf(dialect) ?? (this.#resolved.fallback === 'code' ? language : undefined);
    const details = [];
    if (script && !dialect.includes(script)) details.push(this.#name('lang', 'Scripts', script));
    if (region && !dialect.includes(region)) details.push(this.#name('region', 'Countries', region));
    if (variants) details.push(this.#name('lang', 'Variants', variants.toUpperCase().replaceAll('-', '_')));
    if (name === undefined || details.includes(undefined)) return undefined;
    if (details.length === 0) return name;

    const { pattern = '', separator = '' } = bundle('lang', this.#resolved.locale).table(
      'localeDisplayPattern',
    );
    const [open, close, ...inner] = pattern.includes('（') ? '（）［］' : '()[]';
    const list = (details as string[]).reduce((all, next) => fillText(separator, all, next));
    return fillText(
      pattern,
      name,
      list.replaceAll(open ?? '', inner[0] ?? '').replaceAll(close ?? '', inner[1] ?? ''),
    );
  }
}
