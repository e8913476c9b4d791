// The `toLocale…` methods and `localeCompare`, each given its receiver first.

import { isObject, toText } from '../shared/webidl.ts';
import { Collator } from './collator.ts';
import { cache } from './data.ts';
import { DateTimeFormat, SUBJECT, type Subject } from './date-time-format.ts';
import { localeList } from './negotiate.ts';
import { NumberFormat } from './number-format.ts';

declare const native: { changeCase(text: string, tag: string, toUpper: boolean): string };

/** Scripts call these in loops with the same arguments, so what was made for plain ones is kept. */
function reusing<T>(make: (locales: unknown, options: unknown) => T): typeof make {
  const made = cache<T>();
  const isPlain = (value: unknown) => !isObject(value) && typeof value !== 'symbol';
  let usual: T | undefined;
  return (locales, options) => {
    if (locales === undefined && options === undefined) return (usual ??= make(locales, options));
    if (locales !== undefined && typeof locales !== 'string') return make(locales, options);
    let key = locales === undefined ? '' : `${locales.length} ${locales}`;
    if (options !== undefined) {
      if (!isObject(options) || Object.getPrototypeOf(options) !== Object.prototype)
        return make(locales, options);
      for (const name of Object.getOwnPropertyNames(options)) {
        const value = Reflect.get(options, name) as unknown;
        if (!isPlain(value)) return make(locales, options);
        key += `\0${name}\0${typeof value}\0${String(value)}`;
      }
    }
    return made(key, () => make(locales, options));
  };
}

const numberFormat = reusing((locales, options) => new NumberFormat(locales, options).format);
const comparer = reusing((locales, options) => new Collator(locales, options).compare);

function dateMethod(subject: Subject) {
  const format = reusing((locales, options) => new DateTimeFormat(locales, options, SUBJECT, subject).format);
  return (date: unknown, locales?: unknown, options?: unknown) => {
    const time = Date.prototype.getTime.call(date);
    return Number.isNaN(time) ? 'Invalid Date' : format(locales, options)(time);
  };
}

function receiver(value: unknown): string {
  if (value === undefined || value === null)
    throw new TypeError('The method was called on null or undefined');
  return toText(value);
}

const caseMethod = (toUpper: boolean) => (value: unknown, locales?: unknown) => {
  const [text, [tag = '']] = [receiver(value), localeList(locales)];
  if (/^(az|el|lt|tr)\b/.test(tag)) return native.changeCase(text, tag, toUpper);
  return toUpper ? text.toUpperCase() : text.toLowerCase();
};

interface Localizable {
  toLocaleString(locales: unknown, options: unknown): unknown;
}

/** The arrays that are being written, so that one which holds itself comes to an end. */
const open = new Set<unknown>();

export const methods = {
  array(items: unknown, locales?: unknown, options?: unknown) {
    if (open.has(items)) return '';
    open.add(items);
    try {
      const write = (item?: Localizable | null) =>
        item === undefined || item === null ? '' : toText(item.toLocaleString(locales, options));
      return Array.from(items as ArrayLike<Localizable>, write).join(',');
    } finally {
      open.delete(items);
    }
  },
  bigint: (value: unknown, locales?: unknown, options?: unknown) =>
    numberFormat(locales, options)(BigInt.prototype.valueOf.call(value)),
  number: (value: unknown, locales?: unknown, options?: unknown) =>
    numberFormat(locales, options)(Number.prototype.valueOf.call(value)),
  date: dateMethod('all'),
  toLocaleDateString: dateMethod('date'),
  toLocaleTimeString: dateMethod('time'),
  localeCompare: (left: unknown, right?: unknown, locales?: unknown, options?: unknown) =>
    comparer(locales, options)(receiver(left), right),
  toLocaleLowerCase: caseMethod(false),
  toLocaleUpperCase: caseMethod(true),
};
