// A language's plural rules, which read like `v = 0 and i % 10 = 2..4 or f != 0`.

import { cache, common } from './data.ts';
import { fractionDigits, type Rounded, scaled, wholeDigits } from './decimal.ts';

type Operands = Record<string, number>;

function relation(text: string): (operands: Operands) => boolean {
  const [, name = '', modulus, sign, list = ''] = /^(\w)(?: % (\d+))? (!?=) (.*)$/.exec(text) ?? [];
  const ranges = list.split(',').map((range) => range.split('..').map(Number));
  return (operands) => {
    const value = (operands[name] ?? 0) % Number(modulus ?? Infinity);
    const isListed =
      Number.isInteger(value) && ranges.some(([low = 0, high = low]) => value >= low && value <= high);
    return isListed === (sign === '=');
  };
}

/** ICU keeps this many digits of an operand. */
const shortened = (digits: string) => Number(digits.slice(-18));

function ruleSet(data: string, list: string, tag: string): unknown {
  const [language = '', ...rest] = tag.split('-');
  const name = common(data, list, [language, ...rest].join('_')) ?? common(data, list, language);
  return name && common(data, 'rules', name as string);
}

class Plurals {
  readonly #rules: [category: string, alternatives: ReturnType<typeof relation>[][]][];

  constructor(
    readonly tag: string,
    list: string,
  ) {
    const rules = Object.entries((ruleSet('plurals', list, tag) ?? {}) as Record<string, string>);
    this.#rules = rules
      .filter(([category]) => category !== 'other')
      .map(([category, rule]) => [
        category,
        rule.split(' or ').map((all) => all.split(' and ').map(relation)),
      ]);
  }

  get categories(): string[] {
    const own = this.#rules.map(([category]) => category);
    return [...['zero', 'one', 'two', 'few', 'many'].filter((category) => own.includes(category)), 'other'];
  }

  /** `exponent` is the power of ten that the notation has taken out of the number. */
  select(shown: Rounded, exponent = 0): string {
    if (shown.special) return 'other';
    const number = { ...scaled(shown, exponent), places: Math.max(shown.places - exponent, 0) };
    const fraction = fractionDigits(number);
    const [i, t] = [shortened(wholeDigits(number)), shortened(fraction.replace(/0+$/, ''))];
    const operands = {
      n: Number(`${wholeDigits(number)}.${fraction}`),
      i,
      v: fraction.length,
      f: shortened(fraction),
      t,
      e: exponent,
    };
    const found = this.#rules.find(([, rule]) => rule.some((all) => all.every((holds) => holds(operands))));
    return found?.[0] ?? 'other';
  }

  selectRange(start: string, end: string): string {
    const rules = (ruleSet('pluralRanges', 'locales', this.tag) ?? []) as string[][];
    return rules.find(([first, second]) => first === start && second === end)?.[2] ?? 'other';
  }
}

const known = cache<Plurals>();

export function pluralsOf(tag: string, type = 'cardinal'): Plurals {
  return known(`${type} ${tag}`, () => new Plurals(tag, type === 'ordinal' ? 'locales_ordinals' : 'locales'));
}
