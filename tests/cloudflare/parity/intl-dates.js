import { all, brief, MAJOR, OTHERS, sample, WIDTHS, ZONES } from './kit/intl.js';

const DIGITS = ['numeric', '2-digit'];
const STYLES = ['full', 'long', 'medium', 'short'];
const ZONE_NAMES = ['short', 'long', 'shortOffset', 'longOffset', 'shortGeneric', 'longGeneric'];
const DATE = { weekday: WIDTHS, year: DIGITS, month: [...DIGITS, ...WIDTHS], day: DIGITS };
const TIME = { hour: DIGITS, minute: DIGITS, second: DIGITS };
const CLOCK = { hour12: [true, false], hourCycle: ['h11', 'h12', 'h23', 'h24'] };
const RARE = { era: WIDTHS, dayPeriod: WIDTHS, fractionalSecondDigits: [1, 2, 3], timeZoneName: ZONE_NAMES };
const CALENDARS =
  `gregory iso8601 buddhist roc japanese persian hebrew indian coptic ethiopic ethioaa islamic-civil
  islamic-tbla islamic-umalqura`.split(/\s+/);
const EVERY_ZONE = Intl.supportedValuesOf('timeZone');
const SPANS = [0, 5, 4e3, 3e5, 72e5, 5e7, 2e8, 3e9, 4e10, -2e8];

const components = (dice) => ({
  ...dice.options({ ...DATE, ...TIME }),
  ...dice.options({ ...CLOCK, ...RARE }, 6),
});
const styles = (dice) => ({
  ...dice.options({ dateStyle: STYLES, timeStyle: STYLES }),
  ...dice.options(CLOCK, 4),
});
const usual = (dice) => ({
  ...dice.pick([{}, { year: 'numeric', month: dice.pick(DATE.month), day: dice.pick(DIGITS), ...dice.options({ weekday: WIDTHS }) },
    { month: dice.pick(DATE.month), ...dice.pick([{ day: 'numeric' }, { year: 'numeric' }]) }]), // prettier-ignore
  ...dice.pick([
    {},
    {
      hour: dice.pick(DIGITS),
      minute: '2-digit',
      ...dice.options({ second: DIGITS, timeZoneName: ['short'], ...CLOCK }, 4),
    },
  ]),
});
const drawn = (options) => (dice) => [
  dice.locale(),
  { ...options(dice), ...dice.options({ timeZone: ZONES }) },
  dice.time(),
];
const spanned = (options) => (dice) => [...drawn(options)(dice), dice.pick(SPANS)];

const format = (locale, options, time) => new Intl.DateTimeFormat(locale, options).format(time);
const range = (locale, options, time, span) =>
  new Intl.DateTimeFormat(locale, options).formatRange(time, time + span);

export default {
  indianYearBelowOne: () =>
    new Date('0000-01-01T00:00Z').toLocaleDateString('en-US-u-ca-indian', { timeZone: 'UTC' }),
  everyday: all([undefined, ...MAJOR, ...OTHERS], (locale) => {
    const date = new Date('2024-03-09T17:05:09Z');
    return [date.toLocaleString(locale), date.toLocaleDateString(locale), date.toLocaleTimeString(locale)];
  }),
  usual: sample(2000, drawn(usual), format),
  styles: sample(2000, drawn(styles), format),
  components: sample(3000, drawn(components), format),
  parts: sample(500, drawn(components), (locale, options, time) =>
    brief(new Intl.DateTimeFormat(locale, options).formatToParts(time)),
  ),
  resolvedOptions: sample(
    1000,
    drawn((dice) => dice.pick([components, styles])(dice)),
    (locale, options) => new Intl.DateTimeFormat(locale, options).resolvedOptions(),
  ),
  methods: sample(
    500,
    (dice) => [
      dice.pick(['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString']),
      ...drawn(() => dice.options({ ...DATE, ...TIME, ...RARE, dateStyle: STYLES, timeStyle: STYLES }, 8))(
        dice,
      ),
    ],
    (method, locale, options, time) => new Date(time)[method](locale, options),
  ),
  keywords: sample(
    600,
    (dice) => [
      `${dice.locale()}-u-${dice.pick(['hc-h23', 'hc-h12', 'hc-h11', 'nu-latn', 'nu-arab', 'ca-gregory', 'ca-buddhist-nu-thai', 'ca-x1x'])}`,
      dice.pick([usual, styles])(dice),
      dice.time(),
    ],
    (locale, options, time) => [
      format(locale, options, time),
      new Intl.DateTimeFormat(locale, options).resolvedOptions().locale,
    ],
  ),
  calendars: sample(
    1500,
    drawn((dice) => ({ ...dice.pick([usual, styles])(dice), calendar: dice.pick(CALENDARS) })),
    format,
  ),
  zoneNames: sample(
    2000,
    drawn((dice) => ({ timeZone: dice.pick(ZONES), timeZoneName: dice.pick(ZONE_NAMES), hour: 'numeric' })),
    format,
  ),
  everyZone: sample(
    3000,
    (dice) => [
      'en',
      {
        timeZone: dice.pick(EVERY_ZONE),
        timeZoneName: dice.pick(ZONE_NAMES),
        hour: 'numeric',
        minute: 'numeric',
      },
      dice.time(),
    ],
    format,
  ),
  distantTimes: sample(
    400,
    (dice) => [
      'en',
      { dateStyle: 'medium', timeStyle: 'long', timeZone: dice.pick(ZONES) },
      dice.pick([-8.64e15, 8.64e15, 8.7e15, -7e13, 3e14, NaN, -dice.time(), dice.time() * 9]),
    ],
    format,
  ),
  quotedLetters: () =>
    new Intl.DateTimeFormat('fr-MA', {
      year: '2-digit',
      day: '2-digit',
      minute: 'numeric',
    }).resolvedOptions(),
  zoneAliases: all(
    'utc GMT Etc/UTC Zulu EST PST CET EST5EDT Asia/Kolkata asia/calcutta Europe/Kyiv US/Pacific Etc/GMT-14 +00 -00:00 +2359 +24 +1 Z Mars/Olympus Etc/Unknown constructor'.split(
      ' ',
    ),
    (timeZone) => new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone,
  ),
  usualRanges: sample(2000, spanned(usual), range),
  styledRanges: sample(1500, spanned(styles), range),
  otherRanges: sample(1500, spanned(components), range),
  rangeParts: sample(500, spanned(usual), (locale, options, time, span) =>
    brief(new Intl.DateTimeFormat(locale, options).formatRangeToParts(time, time + span)),
  ),
};
