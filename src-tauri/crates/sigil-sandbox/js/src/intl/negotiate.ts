// Choosing a locale from those that were asked for. Without a match it is en-US, as in workerd.

import { isObject, toText } from '../shared/webidl.ts';
import { bundle, cache, common } from './data.ts';
import { Options, toNumber } from './options.ts';
import { baseName, canonicalize, parseTag, writeTag } from './tags.ts';

export type Service = 'numbers' | 'dates' | 'lists' | 'collation' | 'plurals' | 'any';

export function localeList(locales: unknown): string[] {
  if (locales === undefined) return [];
  if (locales === null) throw new TypeError('Cannot convert undefined or null to object');
  if (typeof locales === 'string') return [canonicalize(locales)];
  const list = Object(locales) as Record<PropertyKey, unknown>;
  if (list[Symbol.toStringTag] === 'Intl.Locale') return [canonicalize(toText(list))];
  const tags = new Set<string>();
  for (let index = 0, length = toNumber(list.length); index < length; index++) {
    if (!(index in list)) continue;
    const item = list[index];
    if (typeof item !== 'string' && !isObject(item))
      throw new TypeError('Language ID should be string or object.');
    tags.add(canonicalize(toText(item)));
  }
  return [...tags];
}

function isAvailable(service: Service, tag: string): boolean {
  if (service === 'plurals') return common('plurals', 'locales', tag.replaceAll('-', '_')) !== undefined;
  return ` ${common('available', service) as string} `.includes(` ${tag} `);
}

const matches = cache<string>();

/** The empty string if there is none. */
function nearest(service: Service, tag: string): string {
  return matches(`${service} ${tag}`, () => {
    let name = baseName(parseTag(tag));
    while (name && !isAvailable(service, name)) name = name.slice(0, Math.max(name.lastIndexOf('-'), 0));
    return name;
  });
}

const readMatcher = (options: Options) => options.choice('localeMatcher', ['lookup', 'best fit']);

export function supportedLocales(service: Service, locales: unknown, options: unknown): string[] {
  const tags = localeList(locales);
  readMatcher(new Options(options, 'supportedLocalesOf'));
  return tags.filter((tag) => nearest(service, tag));
}

/** The locale that serves, which gathers the keywords of the request that turn out to apply. */
export class Choice {
  /** Without keywords. */
  readonly name: string;
  readonly #asked: Map<string, string> | undefined;
  #kept: Map<string, string> | undefined;

  constructor(service: Service, tags: string[], options: Options) {
    readMatcher(options);
    const tag = tags.find((candidate) => nearest(service, candidate));
    this.name = tag === undefined ? 'en-US' : nearest(service, tag);
    if (tag?.includes('-u-')) this.#asked = parseTag(tag).keywords;
  }

  /** An option wins over the tag's keyword. Either is ignored unless it is valid. */
  keyword(key: string, option: string | undefined, isValid: (value: string) => boolean): string | undefined {
    const asked = this.#asked?.get(key);
    const valid = (value?: string) => (value !== undefined && isValid(value) ? value : undefined);
    const inTag = valid(asked === '' ? 'true' : asked);
    const value = valid(option) ?? inTag;
    if (value !== undefined && value === inTag) this.keep(key, value);
    return value;
  }

  keep(key: string, value: string): void {
    (this.#kept ??= new Map()).set(key, value);
  }

  drop(key: string): void {
    this.#kept?.delete(key);
  }

  numberingSystem(options: Options): string {
    const isDecimal = (name: string) =>
      common('numberingSystems', 'numberingSystems', name, 'algorithmic') === 0;
    const chosen = this.keyword('nu', options.keyword('numberingSystem'), isDecimal);
    return chosen ?? bundle('main', this.name).text('NumberElements/default') ?? 'latn';
  }

  get tag(): string {
    return this.#kept ? writeTag({ ...parseTag(this.name), keywords: this.#kept }) : this.name;
  }
}
