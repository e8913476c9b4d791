// Intl.RelativeTimeFormat.

import { toText } from '../shared/webidl.ts';
import { bundle } from './data.ts';
import { Rounding, toDecimal } from './decimal.ts';
import { Choice, localeList } from './negotiate.ts';
import { NumberWriter } from './numbers.ts';
import { Options, toNumber, WIDTHS } from './options.ts';
import { fill, joined, literal, type Part } from './parts.ts';
import { pluralsOf } from './plurals.ts';

const UNIT = /^(second|minute|hour|day|week|month|quarter|year)s?$/;
const PLAIN = { style: 'decimal', useGrouping: 'auto', notation: 'standard', signDisplay: 'auto' };

export class RelativeTimeFormat {
  readonly #resolved;
  readonly #writer: NumberWriter;

  constructor(locales?: unknown, given?: unknown) {
    const [tags, options] = [localeList(locales), new Options(given, 'Intl.RelativeTimeFormat')];
    const locale = new Choice('dates', tags, options);
    const numberingSystem = locale.numberingSystem(options);
    const style = options.choice('style', WIDTHS) ?? 'long';
    const numeric = options.choice('numeric', ['always', 'auto']) ?? 'always';
    this.#resolved = { locale: locale.tag, style, numeric, numberingSystem };
    const rounding = new Rounding(new Options({ roundingMode: 'halfEven' }, ''), [0, 3], false);
    this.#writer = new NumberWriter(locale.name, numberingSystem, PLAIN, rounding);
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }

  format(value: unknown, unit: unknown): string {
    return joined(this.#parts(toNumber(value), toText(unit)));
  }

  formatToParts(value: unknown, unit: unknown): Part[] {
    return this.#parts(toNumber(value), toText(unit));
  }

  #parts(value: number, name: string): Part[] {
    const method = 'Intl.RelativeTimeFormat.prototype.format()';
    if (!Number.isFinite(value)) throw new RangeError(`Value need to be finite number for ${method}`);
    const [, unit] = UNIT.exec(name) ?? [];
    if (unit === undefined) throw new RangeError(`Invalid unit argument for ${method} '${name}'`);
    const [{ style, numeric }, { tag }] = [this.#resolved, this.#writer];
    const [data, path] = [bundle('main', tag), `fields/${unit}${style === 'long' ? '' : `-${style}`}`];

    // ICU takes a value within half a hundredth of a whole number for that number.
    const whole = (Math.sign(value) * Math.round(Math.abs(value) * 100)) / 100;
    const phrase = numeric === 'auto' && Math.abs(whole) <= 2 && data.text(`${path}/relative/${whole}`);
    if (phrase) return [literal(phrase)];

    const number = toDecimal(value);
    const size = { ...number, negative: false };
    const forms = data.table(`${path}/relativeTime/${number.negative ? 'past' : 'future'}`);
    const pattern = forms[pluralsOf(tag).select(...this.#writer.round(size))] ?? forms.other ?? '';
    return fill(pattern, [this.#writer.parts(size).map((part) => ({ ...part, unit }))]);
  }
}
