import { all, brief, MAJOR, OTHERS, refused, sample, WIDTHS } from './kit/intl.js';

const WORDS =
  `a A á ä Ä å æ b c ç č ch cz d e é E f h i I ı İ ll lz n ñ o ö ø œ s ß ss š t u ü v w y z Z aa ae côte coté
  a1 a2 a10 a-b ab a_b 1 02 10 _ - . $ е ё и й я ґ α ω ب ا א क ก เก あ ア か 漢 中 国 阿 一 가 나 😀 🍎`.split(
    /\s+/,
  );
const COLLATOR = {
  sensitivity: ['base', 'accent', 'case', 'variant'],
  numeric: [true, false],
  caseFirst: ['upper', 'lower', 'false'],
  ignorePunctuation: [true, false],
  collation: ['phonebk', 'trad', 'pinyin', 'stroke', 'zhuyin', 'emoji', 'eor'],
};
const TEXTS = ['', "It's 3.5 km, café 👨‍👩‍👧 🇯🇵!", 'Dr. Who came. He left! Did he?\nYes… "No." (Fine.) e.g. this',
  'a_b foo.bar x@y.org 1,000.5 $5 re-do a:b 10:30 can’t', '今天天气很好，我们去公园散步。', '私は東京に住んでいます。カタカナとひらがな', 'ภาษาไทยง่ายนิดเดียว',
  '人工智能正在改变世界各地的工作方式，北京大学的研究生命名了新模型。', 'すもももももももものうち、コンピューターサイエンスを勉強しています。', 'ผมชอบกินข้าวผัดกับไข่ดาวทุกวัน เขาตากลมอยู่ริมทะเล', 'ประเทศไทยมีประชากรประมาณเจ็ดสิบล้านคน',
  '안녕하세요 세계', 'नमस्ते दुनिया क्षत्रिय', 'مرحبا بالعالم. שלום', 'a\r\nb\ud800c  d\t👍🏽❤️']; // prettier-ignore
const TAGS =
  `EN-us zh-hant-tw iw in-ID tl sh mo no-NO art-lojban cmn-Hans de-DD sr-RS und und-Cyrl ar-EG he fa-IR ja th-TH
  en-u-ca-gregory-nu-latn en-u-nu-latn-ca-gregory de-u-co-phonebk-kn-true en-u-kf en-u-ca-islamicc en-u-fw-mon-hc-h23 de-1996-1901
  en-t-hi-u-ca-roc-x-foo en-a-bbb-x-u-ca es-419 en_US e en- en--US en-US-US root x-foo i-klingon en-u 123 hi-IN pt-BR
  default English-us undefined auto`.split(/\s+/);
const CODES = {
  language:
    'en de fr zh ja ar pt-BR en-GB en-US de-CH zh-Hant zh-Hans-CN sr-Latn-RS es-419 fr-BE iw tlh xx-YY EN-gb en_US'.split(
      ' ',
    ),
  region: 'US GB DE JP BR HK CI us 419 001 EU QQ USA'.split(' '),
  script: 'Latn Cyrl Hans arab Qqqq La'.split(' '),
  currency: 'USD EUR JPY chf PLN BTC US'.split(' '),
  calendar: 'gregory japanese islamic-civil iso8601 ethioaa other x'.split(' '),
  dateTimeField:
    'era year quarter month weekOfYear weekday day dayPeriod hour minute second timeZoneName week'.split(' '),
};
const DURATION = Object.fromEntries(
  'years months weeks days hours minutes seconds milliseconds microseconds'
    .split(' ')
    .map((unit) => [unit, [0, 1, 2, 15, 1234]]),
);
const SERVICES =
  'Collator DateTimeFormat DurationFormat ListFormat NumberFormat PluralRules RelativeTimeFormat Segmenter'.split(
    ' ',
  );

export default {
  sorting: all([...MAJOR, ...OTHERS], (locale) =>
    WORDS.toSorted((a, b) => a.localeCompare(b, locale)).join(' '),
  ),
  collators: sample(
    400,
    (dice) => [
      dice.locale() + dice.pick(['', '', '-u-kn', '-u-co-phonebk', '-u-kf-upper']),
      dice.options(COLLATOR, 3),
    ],
    (locale, options) => {
      const collator = new Intl.Collator(locale, options);
      return [collator.resolvedOptions(), WORDS.toSorted(collator.compare).join(' ')];
    },
  ),
  searching: all(['en', 'fr', 'it', 'pt', 'ru', 'ja', 'pl'], (locale) => {
    const { compare } = new Intl.Collator(locale, { usage: 'search', sensitivity: 'base' });
    return WORDS.map((word) => WORDS.findIndex((other) => compare(word, other) === 0)).join();
  }),
  cases: sample(
    200,
    (dice) => [
      dice.pick(['tr', 'az-AZ', 'lt', 'el', 'en', 'de', undefined]),
      dice.pick(['Iıİi', 'Straße', 'Οδός ΟΔΟΣ άι', 'Ìi̇̀J́']),
    ],
    (locale, text) => [text.toLocaleUpperCase(locale), text.toLocaleLowerCase(locale)],
  ),
  graphemes: all(TEXTS, (text) => Array.from(new Intl.Segmenter().segment(text), (it) => it.segment)),
  words: all(TEXTS, (text) =>
    Array.from(
      new Intl.Segmenter('en', { granularity: 'word' }).segment(text),
      (it) => it.segment + (it.isWordLike ? '+' : ''),
    ).join('|'),
  ),
  sentences: all(TEXTS, (text) =>
    Array.from(new Intl.Segmenter('en', { granularity: 'sentence' }).segment(text), (it) => it.index),
  ),
  containing: all([-1, 0, 1, 2, 3.5, 6, 7, undefined], (index) =>
    new Intl.Segmenter('en', { granularity: 'word' }).segment('a 👍🏽b').containing(index),
  ),
  lists: sample(
    1500,
    (dice) => [dice.locale(), dice.options({ type: ['conjunction', 'disjunction', 'unit'], style: WIDTHS }),
      Array.from({ length: dice.below(6) }, () => dice.pick(['a', 'Isla', 'hielo', 'ocho', '11', 'שלום', '{0}']))], // prettier-ignore
    (locale, options, items) => brief(new Intl.ListFormat(locale, options).formatToParts(items)),
  ),
  relativeTimes: sample(
    2500,
    (dice) => [dice.locale(), dice.options({ numeric: ['auto'], style: WIDTHS }),
      dice.pick([0, -0, 1, -1, 2, -2, 3, -5, 21, 1.5, -1.001, 0.004, 0.0625, 1234, -1e6, NaN]),
      dice.pick('second minutes hour day days week month quarter year decade'.split(' '))], // prettier-ignore
    (locale, options, value, unit) =>
      brief(new Intl.RelativeTimeFormat(locale, options).formatToParts(value, unit)),
  ),
  durations: sample(
    1000,
    (dice) => [dice.locale(),
      { ...dice.options({ style: [...WIDTHS, 'digital'] }), ...dice.options({ hours: ['long', 'numeric', '2-digit'], minutes: ['numeric'], secondsDisplay: ['auto', 'always'], milliseconds: ['numeric'], fractionalDigits: [0, 2] }, 6) },
      dice.pick([dice.options(DURATION, 3), dice.options(DURATION, 3), { hours: dice.pick([0, -1]), minutes: -5 }])], // prettier-ignore
    (locale, options, duration) => {
      const format = new Intl.DurationFormat(locale, options);
      return [
        format.format(duration),
        brief(format.formatToParts(duration)),
        Object.values(format.resolvedOptions()).join(),
      ];
    },
  ),
  displayNames: sample(
    2500,
    (dice) => {
      const type = dice.pick(Object.keys(CODES));
      const options = dice.options({ style: WIDTHS, fallback: ['none'], languageDisplay: ['standard'] }, 3);
      return [dice.locale(), { type, ...options }, dice.pick(CODES[type])];
    },
    (locale, options, code) => new Intl.DisplayNames(locale, options).of(code),
  ),
  canonicalTags: all([...TAGS, '', 5, null, undefined, ['de', 'DE', 'fr'], [1]], (tags) =>
    Intl.getCanonicalLocales(tags),
  ),
  locales: all([...TAGS, ...MAJOR], (tag) => {
    const locale = new Intl.Locale(tag);
    const names =
      'baseName language script region variants calendar collation hourCycle caseFirst numeric firstDayOfWeek';
    const facts =
      'maximize minimize getCalendars getCollations getHourCycles getNumberingSystems getTimeZones';
    const read = [
      ...names.split(' ').map((name) => locale[name]),
      ...facts.split(' ').map((name) => locale[name]()),
    ];
    return [read.join('|'), locale.getTextInfo(), locale.getWeekInfo()];
  }),
  localeOptions: all(
    [{ region: 'gb', script: 'latn' }, { language: 'iw' }, { region: 'x' }, { calendar: 'roc', numeric: true, hourCycle: 'h11' },
      { numeric: false, firstDayOfWeek: 7 }, { variants: '1996' }, { caseFirst: 'x' }], // prettier-ignore
    (options) => new Intl.Locale('de-AT-u-nu-latn', options).toString(),
  ),
  negotiation: all(SERVICES, (name) => {
    const tags = [...MAJOR, ...OTHERS, 'zh-Hant-CN', 'nn', 'de-US', 'en-Latn-GB', 'sr-RS', 'und'];
    return [
      Intl[name].supportedLocalesOf(tags).join(),
      tags.map((tag) => new Intl[name](['xx', tag]).resolvedOptions().locale).join(),
    ];
  }),
  supportedValues: all(
    ['calendar', 'collation', 'currency', 'numberingSystem', 'timeZone', 'unit', 'x'],
    (key) => Intl.supportedValuesOf(key).join(' '),
  ),
  shapes: () => [
    Intl.DateTimeFormat().resolvedOptions(),
    Intl.NumberFormat('de') instanceof Intl.NumberFormat,
    new (class extends Intl.Collator {})().compare('a', 'b'),
    [1e3, 2e3].map(new Intl.NumberFormat(new Intl.Locale('fr')).format),
    [1234.5, null, new Date(0), [1e4], 'x'].toLocaleString('de'),
    new Float64Array([1234.5]).toLocaleString('de', { minimumFractionDigits: 2 }),
    (10n ** 20n).toLocaleString('en-IN'),
    new Date(NaN).toLocaleDateString(),
    String(Intl) + String(new Intl.PluralRules()),
    Object.keys(Intl).concat(Object.keys(Date.prototype)),
  ],
  astronomicalCalendar: refused('calendar \\"chinese\\" is not', () =>
    new Date(0).toLocaleDateString('zh-u-ca-chinese'),
  ),
  tailoredSearch: refused('in the locale \\"de\\" is not', () =>
    'ä'.localeCompare('ae', 'de', { usage: 'search' }),
  ),
  jamoSearch: refused('collation \\"searchjl\\" is not', () => '가'.localeCompare('나', 'ko-u-co-searchjl')),
  earlyEra: refused('year 1800 in the calendar \\"japanese\\" is not', () =>
    new Date('1800-06-01').toLocaleDateString('ja-u-ca-japanese'),
  ),
  letterNumerals: refused('dateStyle with the numerals', () =>
    new Date(0).toLocaleDateString('he-u-ca-hebrew', { dateStyle: 'long' }),
  ),
  durationAsText: refused('given as a string is not', () => new Intl.DurationFormat('en').format('PT1H')),
};
