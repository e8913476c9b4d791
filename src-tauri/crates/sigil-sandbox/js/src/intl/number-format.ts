// Intl.NumberFormat and Intl.PluralRules.

import { toText } from '../shared/webidl.ts';
import { type Decimal, Rounding, toDecimal } from './decimal.ts';
import { Choice, localeList } from './negotiate.ts';
import { NumberWriter, type Style } from './numbers.ts';
import { defined, Options, toNumber, WIDTHS } from './options.ts';
import { joined, type Part, tidy } from './parts.ts';
import { pluralsOf } from './plurals.ts';
import { currencyDigits, isUnit } from './units.ts';

const NOTATIONS = ['standard', 'scientific', 'engineering', 'compact'];
const SIGN_DISPLAYS = ['auto', 'never', 'always', 'exceptZero', 'negative'];

function readMeasure(options: Options) {
  const style = options.choice('style', ['decimal', 'percent', 'currency', 'unit']) ?? 'decimal';
  const currency = options.text('currency');
  if (currency === undefined && style === 'currency')
    throw new TypeError('Currency code is required with currency style.');
  if (currency !== undefined && !/^[a-z]{3}$/i.test(currency))
    throw new RangeError(`Invalid currency code : ${currency}`);
  const currencyDisplay =
    options.choice('currencyDisplay', ['code', 'symbol', 'name', 'narrowSymbol']) ?? 'symbol';
  const currencySign = options.choice('currencySign', ['standard', 'accounting']) ?? 'standard';
  const unit = options.text('unit');
  if (unit === undefined ? style === 'unit' : !isUnit(unit)) {
    throw new (unit === undefined ? TypeError : RangeError)(
      `Invalid unit argument for Intl.NumberFormat() '${unit ?? ''}'`,
    );
  }
  const unitDisplay = options.choice('unitDisplay', WIDTHS) ?? 'short';
  if (style === 'currency')
    return { style, currency: currency?.toUpperCase(), currencyDisplay, currencySign };
  return style === 'unit' ? { style, unit, unitDisplay } : { style };
}

function readGrouping(options: Options, usual: string): string | false {
  const value = options.get('useGrouping');
  if (value === undefined || value === 'true' || value === 'false') return usual;
  if (!value || value === true) return value === true && 'always';
  return (
    new Options({ useGrouping: toText(value) }, options.owner).choice('useGrouping', [
      'min2',
      'auto',
      'always',
    ]) ?? usual
  );
}

function readCompactDisplay(options: Options, notation: string): string | undefined {
  const display = options.choice('compactDisplay', ['short', 'long']) ?? 'short';
  return notation === 'compact' ? display : undefined;
}

function ends(start: unknown, end: unknown, convert = toDecimal): [Decimal, Decimal] {
  if (start === undefined || end === undefined)
    throw new TypeError(`Invalid ${start === undefined ? 'start' : 'end'} : undefined`);
  const both: [Decimal, Decimal] = [convert(start), convert(end)];
  if (both.some((number) => number.special === 'nan')) throw new RangeError('Invalid range : NaN');
  return both;
}

export class NumberFormat {
  readonly #locale: Choice;
  readonly #system: string;
  readonly #writer: NumberWriter;
  #format: ((value: unknown) => string) | undefined;

  constructor(locales?: unknown, given?: unknown) {
    const [tags, options] = [localeList(locales), new Options(given, 'Intl.NumberFormat')];
    this.#locale = new Choice('numbers', tags, options);
    this.#system = this.#locale.numberingSystem(options);
    const measure = readMeasure(options);
    const notation = options.choice('notation', NOTATIONS) ?? 'standard';
    const cents = measure.currency && notation === 'standard' ? currencyDigits(measure.currency) : undefined;
    const rounding = new Rounding(
      options,
      [cents ?? 0, cents ?? (measure.style === 'percent' ? 0 : 3)],
      notation === 'compact',
    );
    const style: Style = {
      ...measure,
      notation,
      compactDisplay: readCompactDisplay(options, notation),
      useGrouping: readGrouping(options, notation === 'compact' ? 'min2' : 'auto'),
      signDisplay: options.choice('signDisplay', SIGN_DISPLAYS) ?? 'auto',
    };
    if (style.currency && style.signDisplay === 'never') style.currencySign = 'standard';
    this.#writer = new NumberWriter(this.#locale.name, this.#system, style, rounding);
  }

  resolvedOptions(): object {
    const { rounding, style } = this.#writer;
    const { useGrouping, notation, compactDisplay, signDisplay, ...measure } = style;
    return defined({
      locale: this.#locale.tag,
      numberingSystem: this.#system,
      ...measure,
      ...rounding.digitOptions,
      useGrouping,
      notation,
      compactDisplay,
      signDisplay,
      ...rounding.roundingOptions,
    });
  }

  formatToParts(value: unknown): Part[] {
    return tidy(this.#writer.parts(toDecimal(value)));
  }

  get format(): (value: unknown) => string {
    return (this.#format ??= (value) => joined(this.#writer.parts(toDecimal(value))));
  }

  formatRange(start: unknown, end: unknown): string {
    return joined(this.#writer.range(...ends(start, end)));
  }

  formatRangeToParts(start: unknown, end: unknown): Part[] {
    return tidy(this.#writer.range(...ends(start, end)));
  }
}

const fromNumber = (value: unknown) => toDecimal(toNumber(value));

export class PluralRules {
  readonly #type: string;
  readonly #writer: NumberWriter;

  constructor(locales?: unknown, given?: unknown) {
    const [tags, options] = [localeList(locales), new Options(given, 'Intl.PluralRules')];
    const { name } = new Choice('plurals', tags, options);
    this.#type = options.choice('type', ['cardinal', 'ordinal']) ?? 'cardinal';
    const notation = options.choice('notation', NOTATIONS) ?? 'standard';
    const compactDisplay = readCompactDisplay(options, notation);
    const style = { style: 'decimal', notation, compactDisplay, useGrouping: 'auto', signDisplay: 'auto' };
    this.#writer = new NumberWriter(
      name,
      'latn',
      style,
      new Rounding(options, [0, 3], notation === 'compact'),
    );
  }

  resolvedOptions(): object {
    const { tag, rounding, style } = this.#writer;
    return defined({
      locale: tag,
      type: this.#type,
      notation: style.notation,
      compactDisplay: style.compactDisplay,
      ...rounding.digitOptions,
      ...(rounding.significant && { minimumFractionDigits: undefined, maximumFractionDigits: undefined }),
      pluralCategories: pluralsOf(tag, this.#type).categories,
      ...rounding.roundingOptions,
    });
  }

  select(value: unknown): string {
    return this.#select(fromNumber(value));
  }

  selectRange(start: unknown, end: unknown): string {
    const [first, second] = ends(start, end, fromNumber);
    return pluralsOf(this.#writer.tag).selectRange(this.#select(first), this.#select(second));
  }

  #select(number: Decimal): string {
    return pluralsOf(this.#writer.tag, this.#type).select(...this.#writer.round(number));
  }
}
