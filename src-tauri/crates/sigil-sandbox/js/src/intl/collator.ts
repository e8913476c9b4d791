// Intl.Collator.

import { toText } from '../shared/webidl.ts';
import { bundle, cache } from './data.ts';
import { Choice, localeList } from './negotiate.ts';
import { Options, unsupported } from './options.ts';
import { collationsOf } from './values.ts';

type Compare = (left: string, right: string) => number;

declare const native: {
  comparer(tag: string, sensitivity: string, ignorePunctuation: boolean): Compare | undefined;
};

const CASE_ORDERS = ['upper', 'lower', 'false'];
const comparers = cache<Compare>();

export class Collator {
  readonly #resolved;
  readonly #native: Compare;
  #compare: ((left: unknown, right: unknown) => number) | undefined;

  constructor(locales?: unknown, given?: unknown) {
    const [tags, options] = [localeList(locales), new Options(given, 'Intl.Collator')];
    const usage = options.choice('usage', ['sort', 'search']) ?? 'sort';
    const locale = new Choice('collation', tags, options);
    const { name } = locale;
    const isKnown = (it: string) => collationsOf(name).includes(it);
    const inTag = locale.keyword('co', undefined, isKnown);
    const chosen = locale.keyword('co', options.keyword('collation'), isKnown);
    // V8 puts the option into the tag, unless the tag had another.
    if (chosen && usage === 'sort' && chosen === (inTag ?? chosen)) locale.keep('co', chosen);
    else locale.drop('co');
    const usual = bundle('coll', name).text('collations/default')?.replace('standard', 'default');
    const collation = (usage === 'sort' ? (chosen ?? usual) : undefined) ?? 'default';
    // These two collations are the root's, and so replace a language's own habits.
    const habits = chosen === 'emoji' || chosen === 'eor' ? '' : name;
    const numeric =
      locale.keyword('kn', options.flag('numeric')?.toString(), (it) => it === 'true' || it === 'false') ===
      'true';
    const caseFirst =
      locale.keyword('kf', options.choice('caseFirst', CASE_ORDERS), (it) => CASE_ORDERS.includes(it)) ??
      (habits === 'da' ? 'upper' : 'false');
    const sensitivity = options.choice('sensitivity', ['base', 'accent', 'case', 'variant']) ?? 'variant';
    const ignorePunctuation = options.flag('ignorePunctuation') ?? habits === 'th';
    this.#resolved = {
      locale: locale.tag,
      usage,
      sensitivity,
      ignorePunctuation,
      collation,
      numeric,
      caseFirst,
    };

    // ICU4X has no rules for searching. The root's rules serve where a language adds none to them.
    const hasOwnSearch = () => [...bundle('coll', name).layers('collations/search')].length > 1;
    if (usage === 'search' && hasOwnSearch())
      unsupported(`Intl.Collator's usage "search" in the locale "${name}"`);
    if (collation === 'searchjl') unsupported('The collation "searchjl"');
    const rules =
      usage === 'search' ? 'und-u' : `${name.replace('sr-ME', 'sr')}-u${chosen ? `-co-${chosen}` : ''}`;
    const tag = `${rules}-kf-${caseFirst}-kn-${String(numeric)}`;
    this.#native = comparers(
      `${tag} ${sensitivity} ${String(ignorePunctuation)}`,
      () =>
        native.comparer(tag, sensitivity, ignorePunctuation) ??
        unsupported(`Sorting in the locale "${name}"`),
    );
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }

  get compare(): (left: unknown, right: unknown) => number {
    const compare = this.#native;
    return (this.#compare ??= (left, right) => compare(toText(left), toText(right)));
  }
}
