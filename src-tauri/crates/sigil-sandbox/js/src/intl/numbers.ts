// Writes numbers, in ICU's three layers: the digits, the signs around them, and a name around those.

import { type Decimal, fractionDigits, type Rounded, type Rounding, scaled, wholeDigits } from './decimal.ts';
import { type CompactForms, type Numerals, numeralsOf, parsePattern, type Pattern } from './numerals.ts';
import { unsupported, type Width } from './options.ts';
import { fill, from, joined, literal, type Part, trimmed, unquote } from './parts.ts';
import { pluralsOf } from './plurals.ts';
import { currencyFormat, currencyNamePattern, currencySymbol, unitPattern } from './units.ts';

export interface Style {
  style: string;
  currency?: string;
  currencyDisplay?: string;
  currencySign?: string;
  unit?: string;
  unitDisplay?: Width;
  useGrouping: string | false;
  notation: string;
  compactDisplay?: string;
  signDisplay: string;
}

type Affixes = [before: Part[], after: Part[]];

interface Layers {
  digits: Part[];
  exponent: Part[];
  affixes: Affixes;
  category: string;
  isNegative: boolean;
}

const NEEDS_SPACE = /^[^\p{S}\p{Z}]$/u;
const SIGNS: Record<string, [type: string, symbol: string] | undefined> = {
  '-': ['minusSign', 'minusSign'],
  '+': ['plusSign', 'plusSign'],
  '~': ['approximatelySign', 'approximatelySign'],
  '%': ['percentSign', 'percentSign'],
};

export class NumberWriter {
  readonly #numerals: Numerals;
  readonly #pattern: Pattern;
  readonly #compact: CompactForms | undefined;
  readonly #currency: string = '';
  readonly #decimal: string;
  readonly #group: string;
  /** The pattern of the outer layer, by plural category. */
  readonly #name: ((category: string) => string) | undefined;
  readonly #affixes = new Map<Pattern, Record<string, Affixes | undefined>>();

  constructor(
    readonly tag: string,
    system: string,
    readonly style: Style,
    readonly rounding: Rounding,
  ) {
    const numerals = (this.#numerals = numeralsOf(tag, system));
    const { currency, currencyDisplay = '', unitDisplay = 'short', notation } = style;
    const unit = style.style === 'percent' ? 'percent' : style.unit;
    let { decimal = '.', group = ',' } = numerals.symbols;
    let pattern = numerals.text('patterns/decimalFormat');
    if (currency) {
      const own = currencyFormat(tag, currency);
      decimal = own?.[1] ?? numerals.symbols.currencyDecimal ?? decimal;
      group = own?.[2] ?? numerals.symbols.currencyGroup ?? group;
      if (currencyDisplay === 'name') {
        // workerd writes the symbol too, or garbles the two.
        if (own) unsupported(`The currencyDisplay "name" for ${currency} in the locale "${tag}"`);
        this.#name = (category) => currencyNamePattern(tag, currency, category);
      } else {
        this.#currency = currencySymbol(tag, currency, currencyDisplay);
        pattern =
          own?.[0] ??
          numerals.text(`patterns/${style.currencySign === 'accounting' ? 'accounting' : 'currency'}Format`);
      }
    } else if (unit?.startsWith('percent') && unitDisplay !== 'long' && notation !== 'compact') {
      pattern = numerals.text('patterns/percentFormat');
    } else if (unit) {
      this.#name = (category) => unitPattern(tag, unit, unitDisplay, category);
    }
    [this.#pattern, this.#decimal, this.#group] = [parsePattern(pattern), decimal, group];
    if (notation === 'compact') {
      this.#compact = numerals.compact(
        style.compactDisplay === 'long',
        this.#currency ? 'currencyFormat' : 'decimalFormat',
      );
    }
  }

  parts(number: Decimal, isApproximate = false): Part[] {
    const { digits, exponent, affixes, category } = this.#layers(number, isApproximate);
    return this.#named(surround(exponent.length > 0 ? [...digits, ...exponent] : digits, affixes), category);
  }

  /** What the two ends have in common is written once, unless it is a single sign. */
  range(start: Decimal, end: Decimal): Part[] {
    const [first, second] = [this.#layers(start), this.#layers(end)];
    const shape = ({ affixes }: Layers) => affixes.map(joined).join('|');
    const bare = (layers: Layers) => [...layers.digits, ...layers.exponent];
    const isAlike = shape(first) === shape(second);
    const hasOneSign = first.isNegative === second.isNegative || (start.isPlainZero && end.isPlainZero);
    if (isAlike && hasOneSign && joined(bare(first)) === joined(bare(second)))
      return from('shared', this.parts(start, true));

    const size = Array.from(joined(first.affixes.flat())).length;
    const isShared = isAlike && size > 1;
    let template = this.#numerals.text('miscPatterns/range');
    if (first.exponent.length > 0 || (!isShared && size > 0)) {
      template = template.replace(/\{0\}(?! )/, '{0} ').replace(/(?<! )\{1\}/, ' {1}');
    }
    const ends = [first, second].map((layers, end) => {
      const own = isShared ? bare(layers) : surround(bare(layers), layers.affixes);
      const isMargin = ({ value }: Part, at: number) =>
        at === (end ? 0 : own.length - 1) && /^[\s\p{Cf}]+$/u.test(value);
      return own.map((part, at) =>
        isMargin(part, at) ? part : { ...part, source: end ? 'endRange' : 'startRange' },
      );
    });
    const both = fill(template, ends);
    const category = pluralsOf(this.tag).selectRange(first.category, second.category);
    const parts = this.#named(isShared ? surround(both, first.affixes) : both, category);
    return parts.map((part) => ({ ...part, source: part.source ?? 'shared' }));
  }

  /** The number as it is shown, and the power of ten that the notation takes out. */
  round(given: Decimal): [Rounded, number] {
    const number = this.#inUnits(given);
    if (number.special) return [{ ...number, places: 0 }, 0];
    let exponent = number.digits ? this.#exponentAt(number.point - 1) : 0;
    let rounded = this.rounding.round(scaled(number, -exponent));
    const carried = rounded.digits ? this.#exponentAt(rounded.point + exponent - 1) : exponent;
    if (carried !== exponent) {
      rounded = this.rounding.round(scaled(rounded, exponent - carried));
      exponent = carried;
    }
    return [rounded, exponent];
  }

  #inUnits(number: Decimal): Decimal {
    return this.style.style === 'percent' ? scaled(number, 2) : number;
  }

  #compactAt(magnitude: number): CompactForms[number] {
    return this.#compact?.[Math.min(magnitude, this.#compact.length - 1)];
  }

  #exponentAt(magnitude: number): number {
    const { notation } = this.style;
    if (notation === 'engineering') return Math.floor(magnitude / 3) * 3;
    return notation === 'scientific' ? magnitude : (this.#compactAt(magnitude)?.exponent ?? 0);
  }

  #layers(given: Decimal, isApproximate = false): Layers {
    const [number, power] = this.round(given);
    const forms = number.digits ? this.#compactAt(number.point + power - 1)?.patterns : undefined;
    const isOne = number.digits === '1' && number.point === 1 && !number.negative;
    const compact =
      forms && ((isOne ? forms[1] : undefined) ?? forms[pluralsOf(this.tag).select(number)] ?? forms.other);
    const pattern = compact && compact !== '0' ? parsePattern(compact) : this.#pattern;
    // A name agrees with the number as it was before it was made compact.
    const counted: [Rounded, number] = forms
      ? [this.rounding.round(this.#inUnits(given)), 0]
      : [number, power];
    const isScientific = !this.#compact && this.style.notation !== 'standard' && !number.special;
    return {
      digits: pattern.zeros > 0 ? this.#digits(number) : [],
      exponent: isScientific ? this.#exponent(power) : [],
      affixes: this.#affixesOf(pattern, (isApproximate ? '~' : '') + this.#sign(number)),
      isNegative: number.negative,
      category: this.#name ? pluralsOf(this.tag).select(...counted) : 'other',
    };
  }

  #sign({ negative, digits, special }: Decimal): string {
    const { signDisplay } = this.style;
    const isZero = !digits && special !== 'infinity';
    if (signDisplay === 'never' || (isZero && signDisplay !== 'auto' && signDisplay !== 'always')) return '';
    if (negative) return '-';
    return signDisplay === 'always' || signDisplay === 'exceptZero' ? '+' : '';
  }

  #affixesOf(pattern: Pattern, sign: string): Affixes {
    const known = this.#affixes.get(pattern) ?? {};
    this.#affixes.set(pattern, known);
    return (known[`=${sign}`] ??= this.#makeAffixes(pattern, sign));
  }

  #makeAffixes(pattern: Pattern, sign: string): Affixes {
    const { positive, negative } = pattern;
    const isSigned = negative && (sign.endsWith('-') || (sign && negative.join().includes('-')));
    const [before, after] = isSigned ? negative : [(sign && '-') + positive[0], positive[1]];
    const piece = (text: string): Part[] => {
      if (text === '¤') return trimmed('currency', this.#currency);
      if (text !== '-' && text !== '%')
        return trimmed(pattern === this.#pattern ? 'literal' : 'compact', unquote(text));
      return Array.from(text === '-' ? sign || text : text).flatMap((mark) => {
        const [type = '', symbol = ''] = SIGNS[mark] ?? [];
        return trimmed(
          mark === '%' && this.style.unit ? 'unit' : type,
          this.#numerals.symbols[symbol] ?? mark,
        );
      });
    };
    const parts = (affix: string) => (affix.match(/[¤%-]|(?:'[^']*'|[^¤%'-])+/g) ?? []).flatMap(piece);
    return [parts(before), parts(after)];
  }

  #digits(number: Rounded): Part[] {
    const numerals = this.#numerals;
    if (number.special) return [{ type: number.special, value: numerals.symbols[number.special] ?? '' }];
    const whole = wholeDigits(number).padStart(this.rounding.wholeDigits, '0');
    const { useGrouping } = this.style;
    const groups = this.#pattern.groups ?? (useGrouping === 'always' ? [3, 3] : undefined);
    const least =
      useGrouping === 'always' ? 1 : useGrouping === 'min2' || this.#compact ? 2 : numerals.minimumGrouping;
    const parts: Part[] = [];
    let end = whole.length;
    if (useGrouping && groups && end - groups[0] >= least) {
      for (let size = groups[0]; end > size; end -= size, size = groups[1]) {
        const value = numerals.write(whole.slice(end - size, end));
        parts.push({ type: 'integer', value }, { type: 'group', value: this.#group });
      }
    }
    parts.push({ type: 'integer', value: numerals.write(whole.slice(0, end)) });
    parts.reverse();
    if (number.places > 0) {
      const value = numerals.write(fractionDigits(number));
      parts.push({ type: 'decimal', value: this.#decimal }, { type: 'fraction', value });
    }
    return parts;
  }

  #exponent(power: number): Part[] {
    const { exponential = 'E', minusSign = '-' } = this.#numerals.symbols;
    return [
      ...trimmed('exponentSeparator', exponential),
      ...(power < 0 ? trimmed('exponentMinusSign', minusSign) : []),
      { type: 'exponentInteger', value: this.#numerals.write(String(Math.abs(power))) },
    ];
  }

  #named(parts: Part[], category: string): Part[] {
    const type = this.style.currency ? 'currency' : 'unit';
    return this.#name ? fill(this.#name(category), [parts], (text) => trimmed(type, text)) : parts;
  }
}

/** A currency that ends in a letter is kept apart from a digit. */
function surround(number: Part[], [before, after]: Affixes): Part[] {
  const gap = (currency: Part | undefined, edge: number, digit: Part | undefined) =>
    currency?.type === 'currency' &&
    NEEDS_SPACE.test(currency.value.at(edge) ?? '') &&
    /^\p{Nd}/u.test(digit?.value ?? '')
      ? [literal('\u00a0')]
      : [];
  if (before.length + after.length === 0) return number;
  return [
    ...before,
    ...gap(before.at(-1), -1, number[0]),
    ...number,
    ...gap(after[0], 0, number.at(-1)),
    ...after,
  ];
}
