// Intl. It follows ICU's algorithms over the data that workerd has, and V8 where that departs from
// the standard. docs/developers.md has the design.

import { Collator } from './collator.ts';
import { DateTimeFormat } from './date-time-format.ts';
import { DisplayNames } from './display-names.ts';
import { DurationFormat } from './duration-format.ts';
import { ListFormat } from './list-format.ts';
import { Locale } from './locale.ts';
import { methods } from './methods.ts';
import { localeList, type Service, supportedLocales } from './negotiate.ts';
import { NumberFormat, PluralRules } from './number-format.ts';
import { RelativeTimeFormat } from './relative-time-format.ts';
import { Segmenter } from './segmenter.ts';
import { supportedValuesOf } from './values.ts';

type Class = new (...args: never[]) => object;

function define(owner: object, key: PropertyKey, value: unknown, writable = true): void {
  Object.defineProperty(owner, key, { value, writable, configurable: true });
}

/** The oldest three work without `new`, as in `Intl.DateTimeFormat().resolvedOptions()`. */
function callable(type: Class): Class {
  const proxy = new Proxy(type, { apply: (_, __, args) => Reflect.construct(type, args) as object });
  define(type.prototype as object, 'constructor', proxy);
  return proxy;
}

const CLASSES: [string, Class, Service?][] = [
  ['DateTimeFormat', callable(DateTimeFormat), 'dates'],
  ['NumberFormat', callable(NumberFormat), 'numbers'],
  ['Collator', callable(Collator), 'collation'],
  ['PluralRules', PluralRules, 'plurals'],
  ['RelativeTimeFormat', RelativeTimeFormat, 'dates'],
  ['ListFormat', ListFormat, 'lists'],
  ['Locale', Locale],
  ['DisplayNames', DisplayNames, 'dates'],
  ['Segmenter', Segmenter, 'any'],
  ['DurationFormat', DurationFormat, 'numbers'],
];

const Intl = {};
define(Intl, Symbol.toStringTag, 'Intl', false);
define(Intl, 'getCanonicalLocales', localeList);
define(Intl, 'supportedValuesOf', supportedValuesOf);
for (const [name, type, service] of CLASSES) {
  define(Intl, name, type);
  define(type, 'name', name, false);
  define(type.prototype as object, Symbol.toStringTag, `Intl.${name}`, false);
  if (service)
    define(type, 'supportedLocalesOf', (locales: unknown, options?: unknown) =>
      supportedLocales(service, locales, options),
    );
}

const group = { Intl, methods };

export type Group = typeof group;
export type Method = keyof typeof methods;
provide(group);
