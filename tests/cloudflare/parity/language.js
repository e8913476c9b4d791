import { complaint, differs, each } from './kit/index.js';
import { seeded } from './kit/seeded.js';

const DAYS = [
  '2024-03-07',
  '2024-3-7',
  '2024/03/07',
  '03/07/2024',
  '3-7-24',
  '13/07/2024',
  '7.3.2024',
  '2024.03.07',
  '20240307',
  '2024-02-30',
  '2024-02-32',
  '2024-00-10',
  '2024-03',
  '2024',
  '+012024-03-07',
  '-000001-01-01',
  '0001-01-01',
  '7 March 2024',
  'March 7, 2024',
  'Mar 7',
  'Sept 2024',
  '7-Mar-24',
  '1999 Dec 31',
  'March 7th, 2024',
  'Thu, 07 Mar 2024',
  'Thursday March 7 2024',
  'Day 1',
  'item-2',
  'x1',
  '1',
  '0',
  '32',
  '99',
  '1700000000000',
  'March',
  '',
  ' 2024-03-07 ',
  '(a (b)) 3/7/2024',
];
const TIMES = [
  '',
  'T10:20',
  'T10:20:30.123456789',
  't10:20:30z',
  'T10',
  'T24:00',
  'T24:01',
  'T10:20:60',
  'T10:20:30,5',
  ' 10:20',
  ' 1:2:3.4',
  ' 10:20 PM',
  ', 12:00:00 am',
  ' 13:00 pm',
  ' 10pm',
  ' 10:20pm',
  ' at 10:20',
  ' 25:00',
  ' 10::',
];
const ZONES = [
  '',
  'Z',
  '+02:00',
  '-0330',
  '+02',
  ' +0200',
  ' GMT',
  ' UTC+2',
  ' EST',
  ' PDT',
  ' CET',
  ' GMT-0500 (Eastern Standard Time)',
  '[Europe/Paris]',
];

const parsed = (texts) => Object.fromEntries(texts.map((text) => [text, Date.parse(text)]));

export default {
  days: () => parsed(DAYS),
  ...Object.fromEntries(
    ['2024-03-07', '3/7/2024', 'Thu, 07 Mar 2024', '2024-03'].map((day) => [
      `timesOn ${day.replaceAll('/', '-')}`,
      () => TIMES.map((time) => ZONES.map((zone) => Date.parse(day + time + zone)).join()),
    ]),
  ),
  /** Texts put together at random from the pieces of dates, always the same ones. */
  jumbledDates: () => {
    const pieces = '2024|03|7|31|00|59|123|0200|Mar|june|Tue|T|Z|UTC|pm|EST|-|-|+|/|:|:|.|,| | | |(|)'.split(
      '|',
    );
    const pick = seeded();
    const texts = Array.from({ length: 20_000 }, () =>
      Array.from({ length: 2 + pick(9) }, () => pieces[pick(pieces.length)]).join(''),
    );
    return parsed(texts.filter((text) => !Number.isNaN(Date.parse(text))));
  },
  dateArguments: () =>
    [
      [new String('7 Mar 2024')],
      [['7 Mar 2024']],
      [{ valueOf: () => 5 }],
      [new Date(7)],
      [null],
      [undefined],
      [true],
      [2024, 1],
      [99, 0, 1, 25],
    ].map((args) => new Date(...args).getTime()),
  dateClass: () => {
    class Later extends Date {}
    const later = new Later('7 Mar 2024');
    return [
      later instanceof Later,
      later instanceof Date,
      later.getDay(),
      new Date().constructor === Date,
      Date.name,
      Date.length,
      Date().endsWith(')'),
      Object.keys(Date),
    ];
  },
  datesAsText: () =>
    [0, -1e14, NaN].map((time) =>
      ['toString', 'toTimeString', 'toDateString', 'toUTCString'].map((method) => new Date(time)[method]()),
    ),
  stackBeginsWithTheMessage: () =>
    [new TypeError('why'), new Error(), new (class extends Error {})('why')].map((error) =>
      error.stack
        .split('\n')
        .map((line, index) => (index ? line.slice(0, 7) : line))
        .slice(0, 2),
    ),
  stackCanBeSet: () => Object.assign(new Error(), { stack: 'mine' }).stack,
  capturedStack: () => {
    const error = new RangeError('why');
    Error.captureStackTrace(error);
    return error.stack.split('\n')[0];
  },
  numbersAsText: () => [
    (1.005).toFixed(2),
    (2.5).toFixed(0),
    (-1e-7).toFixed(3),
    (1e21).toString(),
    (0.1).toString(2),
    (123.456).toPrecision(4),
    (25).toExponential(0),
    0.1 + 0.2,
    parseFloat('1e-400'),
    2 ** -1074,
  ],
  sortingIsStable: () => Array.from({ length: 50 }, (_, index) => index).sort((a, b) => (a % 3) - (b % 3)),
  regularExpressions: () => [
    /(?<y>\d+)/d.exec('a12').indices.groups.y,
    /[\p{L}--[a-z]]/v.test('é'),
    /\p{Script=Han}\p{Emoji_Presentation}/u.test('日😀'),
    /(?i:a)b/.test('Ab'),
    /(?<a>x)|(?<a>y)/.exec('y').groups.a,
    RegExp.escape('a.b'),
    /^\p{RGI_Emoji}$/v.test('🇯🇵'),
  ],
  lastMatch: differs('The engine does not remember the last match.', 'RegExp.$1 is not supported', () =>
    complaint(() => /(a)/.test('a') && RegExp.$1),
  ),
  text: () => [
    'ß'.toUpperCase(),
    'İΣ'.toLowerCase(),
    'ﬁé'.normalize('NFKD'),
    'a\ud800'.toWellFormed(),
    escape('é€'),
  ],
  json: () => [
    JSON.parse('[1.0]', (_, value, context) => context.source ?? value),
    JSON.stringify({ a: JSON.rawJSON('1e1000'), 2: 1, 1: '\u2028' }),
  ],
  badJson: () => each(['{a:1}', '[1,]', '01', "'a'", '"\t"', '', 'NaN', '1 2', '\ufeff1'], JSON.parse),
  deepRecursion: () => {
    const down = (depth) => (depth ? 1 + down(depth - 1) : 0);
    return each([5000, Infinity], down);
  },
  manyArguments: () => String.fromCharCode(...new Uint8Array(65_000)).length,
  tooManyArguments: differs(
    'The engine takes 65,534 arguments, and V8 about twice that.',
    'RangeError',
    () => String.fromCharCode(...new Uint8Array(100_000)).length,
  ),
  fractionInBase36: differs('The standard leaves the last digit open.', '0.4fzyo82mvy', () =>
    (0.123456).toString(36),
  ),
  wordingOfErrors: differs('Each engine words its own errors.', 'TypeError', () =>
    complaint(() => null.field),
  ),
  base64: () =>
    each(
      [() => btoa('é'), () => btoa('€'), () => atob(' YQ\n'), () => atob('YQ='), () => atob('-_')],
      (step) => step(),
    ),
  orderOfJobs: async () => {
    const seen = [];
    const later = new Promise((resolve) => setTimeout(() => resolve(seen.push('timer'))));
    (async () => Promise.resolve())().then(() => seen.push('returned'));
    Promise.resolve()
      .then(() => seen.push(1))
      .then(() => seen.push(2));
    queueMicrotask(() => seen.push('queued'));
    await later;
    return seen;
  },
  disposal: () => {
    const seen = [];
    {
      using stack = new DisposableStack();
      stack.defer(() => seen.push('disposed'));
    }
    return seen;
  },
  ownPropertiesOfErrors: differs('The engine has `stack` on the prototype.', '["message"]', () =>
    Object.getOwnPropertyNames(new Error('a')),
  ),
  spreadException: differs('Its fields are on the prototype, as the standard says.', '[]', () =>
    Object.keys(new DOMException('a')),
  ),
  weakReference: differs(
    'The engine frees an object as soon as nothing holds it.',
    'undefined',
    () => typeof new WeakRef({}).deref(),
  ),
  hugeInteger: differs(
    'The engine has a lower limit on the size of a BigInt.',
    'RangeError',
    () => 2n ** 2_000_000n > 0n,
  ),
};
