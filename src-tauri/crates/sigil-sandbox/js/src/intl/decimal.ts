// Exact decimal numbers, and the options that say how they are rounded.

import { inRange, type Options, toNumber } from './options.ts';

/** The value is 0.`digits` × 10^`point`. There are no zeros at either end, so zero has no digits. */
export interface Decimal {
  negative: boolean;
  digits: string;
  point: number;
  special?: 'nan' | 'infinity';
  /** A zero that was not given as text, and so equals the other such zero. */
  isPlainZero?: boolean;
}

/** A number as it is shown. */
export interface Rounded extends Decimal {
  /** How many digits follow the decimal sign. */
  places: number;
}

const MODES = [
  'ceil',
  'floor',
  'expand',
  'trunc',
  'halfCeil',
  'halfFloor',
  'halfExpand',
  'halfTrunc',
  'halfEven',
] as const;
const INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];
const NUMERAL = /^([+-]?)(\d*)\.?(\d*)(?:e([+-]?\d+))?$/i;

function decimal(negative: boolean, text: string, point: number): Decimal {
  let [start, end] = [0, text.length];
  while (text[start] === '0') start++;
  while (end > start && text[end - 1] === '0') end--;
  return { negative, digits: text.slice(start, end), point: end > start ? point - start : 0 };
}

/** A string or a BigInt keeps all its digits. */
export function toDecimal(value: unknown): Decimal {
  const given = typeof value === 'object' && value !== null ? (value.valueOf() as unknown) : value;
  const number = typeof given === 'bigint' ? 1 : toNumber(given);
  if (!Number.isFinite(number)) {
    return { negative: number < 0, digits: '', point: 0, special: Number.isNaN(number) ? 'nan' : 'infinity' };
  }
  if (number === 0) {
    const negative = Object.is(number, -0);
    return { negative, digits: '', point: 0, isPlainZero: !negative || typeof given !== 'string' };
  }
  const exact =
    typeof given === 'string' || typeof given === 'bigint' ? NUMERAL.exec(String(given).trim()) : null;
  const [, sign, whole = '', fraction = '', exponent = 0] = exact ?? NUMERAL.exec(String(number)) ?? [];
  return decimal(sign === '-', whole + fraction, whole.length + Number(exponent));
}

export const scaled = (number: Decimal, power: number): Decimal =>
  number.digits ? { ...number, point: number.point + power } : number;

export function wholeDigits({ digits, point }: Decimal): string {
  return point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
}

export function fractionDigits({ digits, point, places }: Rounded): string {
  return (point < 0 ? '0'.repeat(-point) + digits : digits.slice(point)).padEnd(places, '0');
}

/** To a multiple of `increment` × 10^-`places`. */
function roundTo(number: Decimal, places: number, mode: string, increment: number): Decimal {
  const { negative, digits, point } = number;
  const kept = point + places;
  if (!digits || (kept >= digits.length && increment === 1)) return number;
  const step = BigInt(increment);
  const whole = BigInt(kept > 0 ? digits.slice(0, kept).padEnd(kept, '0') : 0);
  const tail = kept < 0 ? '01' : digits.slice(kept);
  const excess = whole % step;
  if (excess === 0n && !tail) return number;

  // In hundredths of the last place, with anything further as one more.
  const beyond = Number(excess) * 100 + Number(tail[0] ?? 0) * 10 + (tail.length > 1 ? 1 : 0);
  const rule = mode.replace('half', '').toLowerCase();
  const isOdd = (whole / step) % 2n === 1n;
  let grows = rule === 'expand' || rule === (negative ? 'floor' : 'ceil') || (rule === 'even' && isOdd);
  if (mode.startsWith('half') && beyond !== increment * 50) grows = beyond > increment * 50;
  const text = String(whole - excess + (grows ? step : 0n));
  return decimal(negative, text, text.length - places);
}

type Range = [least: number, most: number];

/** The digit options that NumberFormat and PluralRules share. */
export class Rounding {
  readonly wholeDigits: number;
  readonly fraction: Range | undefined;
  readonly significant: Range | undefined;
  readonly #increment: number;
  readonly #mode: string;
  readonly #priority: string;
  readonly #zeros: string;

  constructor(options: Options, [usualLeast, usualMost]: Range, isCompact: boolean) {
    this.wholeDigits = options.number('minimumIntegerDigits', 1, 21) ?? 1;
    const [fewest, most] = [options.get('minimumFractionDigits'), options.get('maximumFractionDigits')];
    const [shortest, longest] = [
      options.get('minimumSignificantDigits'),
      options.get('maximumSignificantDigits'),
    ];
    this.#increment = options.number('roundingIncrement', 1, 5000) ?? 1;
    if (!INCREMENTS.includes(this.#increment))
      throw new RangeError('roundingIncrement value is out of range.');
    this.#mode = options.choice('roundingMode', MODES) ?? 'halfExpand';
    this.#priority = options.choice('roundingPriority', ['auto', 'morePrecision', 'lessPrecision']) ?? 'auto';
    this.#zeros = options.choice('trailingZeroDisplay', ['auto', 'stripIfInteger']) ?? 'auto';
    if (this.#increment !== 1) usualMost = usualLeast;

    const hasSignificant = shortest !== undefined || longest !== undefined;
    const hasFraction = fewest !== undefined || most !== undefined;
    if (hasSignificant || this.#priority !== 'auto') {
      const least = inRange('minimumSignificantDigits', shortest, 1, 21) ?? 1;
      this.significant = [least, inRange('maximumSignificantDigits', longest, least, 21) ?? 21];
    }
    if (this.#priority !== 'auto' || (!hasSignificant && (hasFraction || !isCompact))) {
      const low = inRange('minimumFractionDigits', fewest, 0, 100);
      const high = inRange('maximumFractionDigits', most, low ?? 0, 100);
      this.fraction = [
        low ?? Math.min(usualLeast, high ?? usualLeast),
        high ?? Math.max(usualMost, low ?? 0),
      ];
    } else if (!hasSignificant) {
      [this.fraction, this.significant, this.#priority] = [[0, 0], [1, 2], 'morePrecision'];
    }
    if (this.#increment === 1) return;
    if (this.significant) throw new TypeError('RoundingType is not fractionDigits');
    if (this.fraction?.[0] !== this.fraction?.[1])
      throw new RangeError('maximumFractionDigits value is out of range.');
  }

  round(number: Decimal): Rounded {
    const { fraction, significant } = this;
    const to = (places: number) => roundTo(number, places, this.#mode, this.#increment);
    const pointOf = (value: Decimal) => (value.digits ? value.point : 1);
    let [result, least] = [number, 0];
    if (significant) {
      result = to(significant[1] - number.point);
      least = significant[0] - pointOf(result);
    }
    const isFiner = fraction && significant && fraction[1] > significant[1] - pointOf(result);
    if (fraction && (!significant || isFiner === (this.#priority === 'morePrecision'))) {
      [result, least] = [to(fraction[1]), fraction[0]];
    }
    const needed = Math.max(result.digits.length - result.point, 0);
    return { ...result, places: needed === 0 && this.#zeros !== 'auto' ? 0 : Math.max(needed, least) };
  }

  get digitOptions(): object {
    return {
      minimumIntegerDigits: this.wholeDigits,
      minimumFractionDigits: this.fraction?.[0],
      maximumFractionDigits: this.fraction?.[1],
      minimumSignificantDigits: this.significant?.[0],
      maximumSignificantDigits: this.significant?.[1],
    };
  }

  get roundingOptions(): object {
    return {
      roundingIncrement: this.#increment,
      roundingMode: this.#mode,
      roundingPriority: this.#priority,
      trailingZeroDisplay: this.#zeros,
    };
  }
}
