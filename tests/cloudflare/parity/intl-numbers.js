import { differs } from './kit/index.js';
import { all, brief, MAJOR, OTHERS, refused, sample, WIDTHS } from './kit/intl.js';

const VALUES = [0, -0, 1, -1, 2, 3, 5, 11, 21, 0.5, 1.5, 2.5, -2.5, 1.005, 0.000123, -0.0004, 99.995, 999.5, 1000, 1234,
  1234.5678, -9876.54, 12345, 999999, 1e6, 2e6, 1234567.891, 1.5e9, 2.5e12, 1e15, 1e21, 1.23e-7, NaN, Infinity, -Infinity,
  12345678901234567890n, '1234567890.12345678901234567890', '-0', '', '0x1f', 'abc', null]; // prettier-ignore
const CURRENCIES = 'USD EUR GBP JPY CNY INR CHF CAD BRL KRW KWD TRY SEK RUB CVE XOF BTC DEM eur'.split(' ');
const UNITS = [...Intl.supportedValuesOf('unit'), ...['kilometer-per-hour', 'mile-per-gallon', 'liter-per-kilometer',
  'megabyte-per-second', 'gram-per-acre', 'meter-per-second', 'byte-per-day', 'foot-per-pound']]; // prettier-ignore

const DIGITS = {
  minimumIntegerDigits: [1, 2, 5],
  minimumFractionDigits: [0, 1, 2, 4],
  maximumFractionDigits: [0, 1, 2, 6, 20],
  minimumSignificantDigits: [1, 3],
  maximumSignificantDigits: [1, 3, 5],
  roundingMode: 'ceil floor expand trunc halfCeil halfFloor halfExpand halfTrunc halfEven'.split(' '),
  roundingPriority: ['auto', 'morePrecision', 'lessPrecision'],
  trailingZeroDisplay: ['auto', 'stripIfInteger'],
};
const LOOKS = {
  notation: ['standard', 'compact', 'compact', 'scientific', 'engineering'],
  compactDisplay: ['short', 'long'],
  signDisplay: ['auto', 'never', 'always', 'exceptZero', 'negative'],
  useGrouping: [true, false, 'min2', 'auto', 'always'],
  currencyDisplay: ['symbol', 'narrowSymbol', 'code', 'name'],
  currencySign: ['standard', 'accounting'],
  unitDisplay: WIDTHS,
};

const measure = (dice, style = dice.pick(['decimal', 'percent', 'currency', 'unit'])) => ({
  style,
  ...(style === 'currency' && { currency: dice.pick(CURRENCIES) }),
  ...(style === 'unit' && { unit: dice.pick(UNITS) }),
});

/** These give a currency a pattern of its own, and then `currencyDisplay: 'name'` is refused. */
const OWN_PATTERNS = /^(tr-TR|pt-CV|en-(150|AT|CH|DE|NL|SE))$/;

function styled(style, more = {}) {
  return (dice) => {
    const [locale, options] = [
      dice.locale(),
      { ...measure(dice, style), ...dice.options({ ...LOOKS, ...more }) },
    ];
    if (OWN_PATTERNS.test(locale) && options.currencyDisplay === 'name') delete options.currencyDisplay;
    return [locale, options, dice.pick(VALUES)];
  };
}
const spanned = (style) => (dice) => [
  ...styled(style ?? dice.pick(['decimal', 'percent', 'unit']))(dice),
  dice.pick(VALUES),
];

const format = (locale, options, value) => new Intl.NumberFormat(locale, options).format(value);

export default {
  everyday: all([...MAJOR, ...OTHERS], (locale) =>
    [undefined, { style: 'percent' }, { style: 'currency', currency: 'USD' }, { notation: 'compact' }].map(
      (options) =>
        [-1234567.891, 1234, 0.256].map((value) => value.toLocaleString(locale, options)).join(' '),
    ),
  ),
  decimals: sample(1500, styled('decimal'), format),
  percents: sample(500, styled('percent'), format),
  currencies: sample(1500, styled('currency'), format),
  units: sample(1500, styled('unit'), format),
  parts: sample(1500, styled(), (locale, options, value) =>
    brief(new Intl.NumberFormat(locale, options).formatToParts(value)),
  ),
  rounding: sample(
    3000,
    (dice) => ['en', { ...dice.options(DIGITS, 3), ...dice.options(LOOKS, 4) }, dice.pick(VALUES)],
    format,
  ),
  increments: sample(
    500,
    (dice) => {
      const places = dice.below(4);
      const digits = {
        minimumFractionDigits: places,
        maximumFractionDigits: places,
        roundingMode: dice.pick(DIGITS.roundingMode),
      };
      return [
        'en',
        { ...digits, roundingIncrement: dice.pick([2, 5, 10, 25, 50, 250, 5000, 3]) },
        (dice.below(4000) - 2000) / 8 / 2 ** dice.below(3),
      ];
    },
    format,
  ),
  numberingSystems: sample(
    800,
    styled(undefined, { numberingSystem: 'arab arabext latn deva thai hanidec fullwide roman'.split(' ') }),
    format,
  ),
  ranges: sample(1000, spanned(), (locale, options, start, end) =>
    brief(new Intl.NumberFormat(locale, options).formatRangeToParts(start, end)),
  ),
  currencyRanges: sample(1000, spanned('currency'), (locale, options, start, end) =>
    new Intl.NumberFormat(locale, options).formatRange(start, end),
  ),
  resolvedOptions: sample(
    500,
    styled(undefined, { ...DIGITS, trailingZeroDisplay: ['auto'] }),
    (locale, options) => new Intl.NumberFormat(locale, options).resolvedOptions(),
  ),
  percentPerUnit: () => format('en', { style: 'unit', unit: 'percent-per-year' }, 5),
  garbledCurrencyName: refused('for SEK in the locale', () =>
    format('tr-TR', { style: 'currency', currency: 'SEK', currencyDisplay: 'name' }, 5),
  ),
  inexactIncrement: differs('ICU rounds the binary value, which is a little larger.', '34.950', () =>
    format(
      'en',
      { minimumFractionDigits: 3, maximumFractionDigits: 3, roundingMode: 'ceil', roundingIncrement: 25 },
      34.95,
    ),
  ),
  rangeAfterSpacedCurrency: differs('ICU places the ends of the range one character early.', '–:shared', () =>
    brief(new Intl.NumberFormat('en', { style: 'currency', currency: 'CHF' }).formatRangeToParts(3, 5)),
  ),
  strippedZeros: differs('V8 reports another priority than it uses.', 'morePrecision', () =>
    new Intl.NumberFormat('en', {
      notation: 'compact',
      trailingZeroDisplay: 'stripIfInteger',
    }).resolvedOptions(),
  ),
  plurals: sample(
    2000,
    (dice) => [
      dice.pick([dice.locale(), 'cy', 'ga', 'br', 'mt', 'is']),
      {
        ...dice.options({ type: ['ordinal'] }),
        ...dice.options({ minimumFractionDigits: [1, 2], notation: ['compact'] }, 5),
      },
      dice.pick([dice.below(125), dice.pick(VALUES)]),
    ],
    (locale, options, value) => {
      const rules = new Intl.PluralRules(locale, options);
      return [rules.select(value), rules.resolvedOptions()];
    },
  ),
  pluralRanges: sample(
    500,
    (dice) => [dice.locale(), dice.below(7), dice.below(25)],
    (locale, start, end) => new Intl.PluralRules(locale).selectRange(start, end),
  ),
  badOptions: all(
    [null, 5, { style: 'currency' }, { currency: 'x' }, { style: 'unit' }, { unit: 'parsec' }, { style: 'money' },
      { maximumFractionDigits: 101 }, { minimumFractionDigits: 'x' }, { useGrouping: 'x' }, { useGrouping: 'false' },
      { useGrouping: 0 }, { numberingSystem: '!' }, { localeMatcher: 'x' }, { roundingIncrement: 5, maximumSignificantDigits: 2 }], // prettier-ignore
    (options) => format('en', options, 1234.5),
  ),
};
