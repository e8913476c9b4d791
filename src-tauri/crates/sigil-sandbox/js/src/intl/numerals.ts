// A locale's digits, symbols and number patterns in one numbering system.

import { bundle, type Bundle, cache, common } from './data.ts';

export interface Pattern {
  /** What stands before and after the digits. */
  positive: [string, string];
  negative?: [string, string];
  /** The sizes of the last group and of those before it. */
  groups?: [number, number];
  zeros: number;
}

const AFFIX = "(?:'[^']*'|[^#0,.;'])*";
const SHAPE = new RegExp(`^(${AFFIX})([#0,.]*)(${AFFIX})(?:;(${AFFIX})[#0,.]*(${AFFIX}))?$`);
const patterns = cache<Pattern>();

export function parsePattern(text: string): Pattern {
  return patterns(text, () => {
    const [, before = '', body = '', after = '', negativeBefore, negativeAfter = ''] = SHAPE.exec(text) ?? [];
    const [whole = ''] = body.split('.');
    const [last, previous] = whole.split(',').slice(1).reverse();
    return {
      positive: [before, after],
      negative: negativeBefore === undefined ? undefined : [negativeBefore, negativeAfter],
      groups: last === undefined ? undefined : [last.length, (previous ?? last).length],
      zeros: whole.replace(/[^0]/g, '').length,
    };
  });
}

/** By power of ten, the patterns for each plural category and the power that they take out. */
export type CompactForms = ({ patterns: Record<string, string | undefined>; exponent: number } | undefined)[];

export class Numerals {
  readonly symbols: Record<string, string | undefined>;
  readonly minimumGrouping: number;
  readonly #bundle: Bundle;
  readonly #digits: string[];
  readonly #texts = cache<string>();
  readonly #compact = cache<CompactForms>();

  constructor(
    tag: string,
    readonly system: string,
  ) {
    const data = (this.#bundle = bundle('main', tag));
    this.symbols = {
      ...data.table('NumberElements/latn/symbols'),
      ...data.table(`NumberElements/${system}/symbols`),
    };
    this.minimumGrouping = Number(data.get('NumberElements/minimumGroupingDigits'));
    this.#digits = Array.from(common('numberingSystems', 'numberingSystems', system, 'desc') as string);
  }

  /** From ASCII digits. */
  write(text: string): string {
    return this.system === 'latn'
      ? text
      : text.replace(/\d/g, (digit) => this.#digits[Number(digit)] ?? digit);
  }

  text(path: string): string {
    const within = (system: string) => this.#bundle.text(`NumberElements/${system}/${path}`);
    return this.#texts(path, () => within(this.system) ?? within('latn') ?? '');
  }

  compact(isLong: boolean, kind: 'decimalFormat' | 'currencyFormat'): CompactForms {
    return this.#compact(`${String(isLong)} ${kind}`, () => {
      for (const length of isLong ? ['Long', 'Short'] : ['Short']) {
        for (const system of [this.system, 'latn']) {
          const forms = this.#compactAt(`NumberElements/${system}/patterns${length}/${kind}`);
          if (forms.length > 0) return forms;
        }
      }
      return [];
    });
  }

  #compactAt(path: string): CompactForms {
    const forms: CompactForms = [];
    for (const size of Object.keys(this.#bundle.table(path))) {
      const patterns = this.#bundle.table(`${path}/${size}`);
      const texts = Object.values(patterns).filter((text) => text !== '0');
      const zeros = texts.map((text = '') => parsePattern(text).zeros).find(Boolean);
      forms[size.length - 1] = { patterns, exponent: zeros ? size.length - zeros : 0 };
    }
    return forms;
  }
}

const known = cache<Numerals>();

export function numeralsOf(tag: string, system: string): Numerals {
  return known(`${tag} ${system}`, () => new Numerals(tag, system));
}
