// Intl.ListFormat.

import { bundle } from './data.ts';
import { Choice, localeList } from './negotiate.ts';
import { Options, type Width, WIDTHS } from './options.ts';
import { joined, literal, type Part, tidy } from './parts.ts';

const KEYS = { conjunction: 'standard', disjunction: 'or', unit: 'unit' };

/** In Spanish and Hebrew, the word before the last item depends on how that begins. */
function suit(tag: string, pattern: string, next: string): string {
  if (/^es\b/.test(tag) && /^(i|hi(?![ae]))/i.test(next)) return pattern.replace(' y ', ' e ');
  if (/^es\b/.test(tag) && /^(h?o|8|11( |$))/i.test(next)) return pattern.replace(' o ', ' u ');
  return /^he\b/.test(tag) && /^\P{Script=Hebrew}/u.test(next) ? pattern.replace('ו{1}', 'ו-{1}') : pattern;
}

export function listParts(tag: string, type: keyof typeof KEYS, width: Width, items: Part[][]): Part[] {
  const path = `listPattern/${KEYS[type]}${width === 'long' ? '' : `-${width}`}`;
  const [two, start, middle, end] = ['2', 'start', 'middle', 'end'].map((key) =>
    bundle('main', tag).text(`${path}/${key}`),
  );
  const [prefixes, parts]: [Part[], Part[]] = [[], []];
  for (const [index, item] of items.entries()) {
    let pattern = index === 1 ? start : middle;
    if (index === items.length - 1) pattern = suit(tag, (index === 1 ? two : end) ?? '', joined(item));
    const [before = '', between = '', after = ''] = index > 0 ? (pattern ?? '').split(/\{[01]\}/) : [];
    prefixes.push(literal(before));
    parts.push(literal(between), ...item, literal(after));
  }
  return tidy([...prefixes.reverse(), ...parts]);
}

export class ListFormat {
  readonly #resolved;

  constructor(locales?: unknown, given?: unknown) {
    const [tags, options] = [localeList(locales), new Options(given, 'Intl.ListFormat', true)];
    this.#resolved = {
      locale: new Choice('lists', tags, options).tag,
      type: options.choice('type', ['conjunction', 'disjunction', 'unit']) ?? 'conjunction',
      style: options.choice('style', WIDTHS) ?? 'long',
    };
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }

  format(list: unknown): string {
    return joined(this.#parts(list));
  }

  formatToParts(list: unknown): Part[] {
    return this.#parts(list);
  }

  #parts(list: unknown = []): Part[] {
    const items = [...(list as Iterable<unknown>)].map((value) => {
      if (typeof value !== 'string')
        throw new TypeError(`Iterable yielded ${String(value)} which is not a string`);
      return [{ type: 'element', value }];
    });
    const { locale, type, style } = this.#resolved;
    return listParts(locale, type, style, items);
  }
}
