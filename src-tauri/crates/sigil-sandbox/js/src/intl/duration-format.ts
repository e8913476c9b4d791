// Intl.DurationFormat, which the standard builds from NumberFormat and ListFormat.

import { isObject } from '../shared/webidl.ts';
import { listParts } from './list-format.ts';
import { Choice, localeList } from './negotiate.ts';
import { NumberFormat } from './number-format.ts';
import { numeralsOf } from './numerals.ts';
import { defined, Options, toNumber, unsupported, WIDTHS } from './options.ts';
import { joined, literal, type Part } from './parts.ts';

const UNITS = 'years months weeks days hours minutes seconds milliseconds microseconds nanoseconds'.split(
  ' ',
);
const [HOURS, MINUTES, SECONDS] = [4, 5, 6];

const isNumeric = (style?: string) => style === 'numeric' || style === '2-digit';

function readDuration(duration: unknown): number[] {
  if (typeof duration === 'string') unsupported('A duration given as a string');
  const given = UNITS.map((unit) =>
    isObject(duration) ? (Reflect.get(duration, unit) as unknown) : undefined,
  );
  if (given.every((value) => value === undefined))
    throw new TypeError('A duration is an object with at least one unit');
  const values = given.map((value) => (value === undefined ? 0 : toNumber(value) + 0));
  if (!values.every(Number.isInteger) || (values.some((it) => it < 0) && values.some((it) => it > 0))) {
    throw new RangeError("A duration's units are whole numbers of one sign");
  }
  return values;
}

export class DurationFormat {
  readonly #locale: Choice;
  readonly #system: string;
  readonly #style;
  readonly #units: { style: string; display: string }[] = [];
  readonly #fractionalDigits: number | undefined;

  constructor(locales?: unknown, given?: unknown) {
    const [tags, options] = [localeList(locales), new Options(given, 'Intl.DurationFormat', true)];
    this.#locale = new Choice('numbers', tags, options);
    this.#system = this.#locale.numberingSystem(options);
    const base = (this.#style = options.choice('style', [...WIDTHS, 'digital']) ?? 'short');
    for (const [index, unit] of UNITS.entries()) {
      const isClock = index >= HOURS && index <= SECONDS;
      const follows = isNumeric(this.#units.at(-1)?.style);
      const own = options.choice(unit, [
        ...WIDTHS,
        ...(index >= HOURS ? ['numeric'] : []),
        ...(isClock ? ['2-digit'] : []),
      ]);
      let style =
        own ??
        (follows || (base === 'digital' && index >= HOURS) ? 'numeric' : base.replace('digital', 'short'));
      const isFraction = index > SECONDS && isNumeric(style);
      const isShown = !isFraction && (own !== undefined || (isClock && isNumeric(style)));
      const display = options.choice(`${unit}Display`, ['auto', 'always']) ?? (isShown ? 'always' : 'auto');
      if ((follows && !isNumeric(style)) || (isFraction && display === 'always'))
        throw new RangeError(`Invalid ${unit} : ${style}`);
      if (follows && isClock) style = '2-digit';
      this.#units.push({ style, display });
    }
    this.#fractionalDigits = options.number('fractionalDigits', 0, 9);
  }

  resolvedOptions(): object {
    const units = this.#units.flatMap(({ style, display }, index): [string, string][] => [
      [UNITS[index] ?? '', style],
      [`${UNITS[index] ?? ''}Display`, display],
    ]);
    const head = { locale: this.#locale.tag, numberingSystem: this.#system, style: this.#style };
    return defined({ ...head, ...Object.fromEntries(units), fractionalDigits: this.#fractionalDigits });
  }

  format(duration: unknown): string {
    return joined(this.#parts(readDuration(duration)));
  }

  formatToParts(duration: unknown): Part[] {
    return this.#parts(readDuration(duration));
  }

  #parts(values: number[]): Part[] {
    const { name } = this.#locale;
    const separator = numeralsOf(name, this.#system).symbols.timeSeparator ?? ':';
    const isWanted = (index: number) => values[index] !== 0 || this.#units[index]?.display === 'always';
    const items: Part[][] = [];
    let isInClock = false;
    for (const [index, { style }] of this.#units.entries()) {
      const hasFraction = index >= SECONDS && isNumeric(this.#units[index + 1]?.style);
      const rest = values.slice(index, hasFraction ? undefined : index + 1);
      const isBetween: boolean = index === MINUTES && isInClock && [6, 7, 8, 9].some(isWanted);
      if (isWanted(index) || rest.some(Boolean) || isBetween) {
        const size = rest.reduce((sum, value) => sum * 1000n + BigInt(Math.abs(value)), 0n);
        const sign = items.length === 0 && values.some((value) => value < 0) ? '-' : '';
        const unit = UNITS[index]?.slice(0, -1);
        const format = new NumberFormat(name, {
          numberingSystem: this.#system,
          ...(isNumeric(style)
            ? { useGrouping: false, minimumIntegerDigits: style === '2-digit' ? 2 : 1 }
            : { style: 'unit', unit, unitDisplay: style }),
          minimumFractionDigits: hasFraction ? (this.#fractionalDigits ?? 0) : 0,
          maximumFractionDigits: this.#fractionalDigits ?? 9,
          roundingMode: 'trunc',
        });
        const parts = format
          .formatToParts(`${sign}${size}e${3 - 3 * rest.length}`)
          .map((part) => ({ ...part, unit }));
        if (isInClock) items.at(-1)?.push(literal(separator), ...parts);
        else items.push(parts);
        isInClock = isNumeric(style);
      }
      if (hasFraction) break;
    }
    return listParts(name, 'unit', this.#style === 'digital' ? 'short' : this.#style, items);
  }
}
