// The names of units and currencies, as patterns around a number.

import { bundle, cache, common } from './data.ts';
import type { Width } from './options.ts';
import { fillText } from './parts.ts';
import { parseTag } from './tags.ts';

const KINDS = {
  angle: 'degree',
  area: 'acre hectare',
  concentr: 'percent',
  digital: 'bit byte gigabit gigabyte kilobit kilobyte megabit megabyte petabyte terabit terabyte',
  duration: 'day hour microsecond millisecond minute month nanosecond second week year',
  length: 'centimeter foot inch kilometer meter mile mile-scandinavian millimeter yard',
  mass: 'gram kilogram ounce pound stone',
  temperature: 'celsius fahrenheit',
  volume: 'fluid-ounce gallon liter milliliter',
};
const TABLES = { long: 'units', short: 'unitsShort', narrow: 'unitsNarrow' };

/** Each unit of the standard, and its kind. */
export const UNITS = new Map(
  Object.entries(KINDS).flatMap(([kind, units]) => units.split(' ').map((unit) => [unit, kind] as const)),
);

export function isUnit(name: string): boolean {
  const units = name.split('-per-');
  return units.length <= 2 && units.every((unit) => UNITS.has(unit));
}

const patterns = cache<string>();

export function unitPattern(tag: string, name: string, width: Width, category: string): string {
  return patterns([tag, name, width, category].join(), () => {
    const [data, table] = [bundle('unit', tag), TABLES[width]];
    const formsOf = (unit: string, kind = UNITS.get(unit)) => data.table(`${table}/${kind ?? ''}/${unit}`);
    const choose = (forms: Record<string, string | undefined>) => forms[category] ?? forms.other;
    const [unit = '', divisor] = name.split('-per-');
    const own = choose(formsOf(unit)) ?? '{0}';
    if (divisor === undefined) return own;

    const whole = choose(formsOf(name, 'speed')) ?? choose(formsOf(name, 'consumption'));
    const { per, one, other = '' } = formsOf(divisor);
    const bare = (one ?? other).replace('{0}', '').trim();
    return whole ?? fillText(per ?? data.text(`${table}/compound/per`) ?? '', own, bare);
  });
}

export function currencyDigits(code: string): number {
  return (common('curr/supplementalData', 'CurrencyMeta', code) as number[] | undefined)?.[0] ?? 2;
}

/** A few currencies have a pattern, a decimal sign and a grouping sign of their own in a locale. */
type Currency = [symbol?: string, name?: string, format?: string[]];

export const currencyOf = (tag: string, code: string) =>
  (bundle('curr', tag).get(`Currencies/${code}`) ?? []) as Currency;

/** ICU keeps to the format of the region's own currency for any that has none. */
export function currencyFormat(tag: string, code: string): string[] | undefined {
  const local = common('currencies', parseTag(tag).region ?? '') as string | undefined;
  return currencyOf(tag, code)[2] ?? currencyOf(tag, local ?? code)[2];
}

export function currencySymbol(tag: string, code: string, display: string): string {
  const narrow =
    display === 'narrowSymbol' ? bundle('curr', tag).text(`Currencies%narrow/${code}`) : undefined;
  return display === 'code' ? code : (narrow ?? currencyOf(tag, code)[0] ?? code);
}

export function currencyNamePattern(tag: string, code: string, category: string): string {
  const choose = (path: string) =>
    bundle('curr', tag).text(`${path}/${category}`) ?? bundle('curr', tag).text(`${path}/other`);
  const name = choose(`CurrencyPlurals/${code}`) ?? currencyOf(tag, code)[1] ?? code;
  return fillText(choose('CurrencyUnitPatterns') ?? '', '{0}', name);
}
