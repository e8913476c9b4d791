// Whole small tasks, done as an agent would do them from memory.

import { attempt, each } from './kit/index.js';

const MOMENT = new Date('2025-03-30T00:45:07.089Z');
const ORDERS = [
  { id: 3, customer: 'Émile', total: 1299.5, country: 'FR', at: '2025-01-31T23:30:00-05:00' },
  { id: 10, customer: 'zoë', total: 0.615, country: 'NL', at: '2025-02-01' },
  { id: 2, customer: 'Åsa', total: 1e6 / 3, country: 'SE', at: 'February 3, 2025 4:05 PM' },
  { id: 1, customer: 'anna', total: -12, country: 'FR', at: '02/04/2025' },
];
const PROSE = 'Dr. Müller’s café — open 24/7! It costs $4.50, or €4,20. 日本語もOK 👩🏽‍💻. The THE the end';

const encode = (text) => new TextEncoder().encode(text);
const toHex = (buffer) => [...new Uint8Array(buffer)].map((b) => b.toString(16).padStart(2, '0')).join('');

export default {
  clockInAnotherZone: () =>
    each(
      ['America/New_York', 'Europe/London', 'Asia/Kathmandu', 'Australia/Adelaide', 'Tokyo'],
      (timeZone) => [
        MOMENT.toLocaleString('en-US', { timeZone }),
        MOMENT.toLocaleString('sv-SE', { timeZone }),
        MOMENT.toLocaleDateString('en-CA', { timeZone }),
        MOMENT.toLocaleTimeString([], { timeZone, hour: '2-digit', minute: '2-digit', hour12: false }),
        MOMENT.toLocaleString('default', { timeZone, month: 'long' }),
        MOMENT.toLocaleDateString(undefined, { timeZone, weekday: 'long' }),
        new Date(MOMENT.toLocaleString('en-US', { timeZone })) - MOMENT,
      ],
    ),
  offsetFromParts: () =>
    each(['UTC', 'Europe/Berlin', 'America/St_Johns'], (timeZone) =>
      each(['longOffset', 'shortOffset', 'short', 'long'], (timeZoneName) =>
        new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName, hour12: false, hour: 'numeric' })
          .formatToParts(MOMENT)
          .map((part) => part.value),
      ),
    ),
  dateArithmetic: () => {
    const date = new Date('2024-01-31');
    date.setMonth(date.getMonth() + 1);
    const thursday = new Date(Date.UTC(2026, 11, 31));
    thursday.setUTCDate(thursday.getUTCDate() + 4 - (thursday.getUTCDay() || 7));
    return [
      date,
      thursday,
      new Date(2024, 2, 0).getDate(),
      ORDERS.map((order) => new Date(order.at).toISOString()),
      `${MOMENT}`,
      MOMENT + 1,
      JSON.stringify({ at: new Date('never') }),
      new Date('1711759507089').getTime(),
    ];
  },
  invalidDate: () =>
    each(['toISOString', 'toJSON', 'toLocaleString', 'toUTCString', 'getDay'], (name) =>
      new Date('x')[name](),
    ),
  timeAgo: () =>
    [-1, 0, 1, -45].map((days) => new Intl.RelativeTimeFormat('en', { numeric: 'auto' }).format(days, 'day')),
  money: () =>
    ORDERS.map(({ total }) => [
      total.toFixed(2),
      Math.round((total + Number.EPSILON) * 100) / 100,
      Number(total.toPrecision(3)),
      total.toLocaleString(),
      total.toLocaleString('en-US', { style: 'currency', currency: 'USD', maximumFractionDigits: 0 }),
      Intl.NumberFormat('de-DE', { style: 'currency', currency: 'eur' }).format(`${total}`),
      new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }).format(total),
    ]),
  loan: () =>
    [0.035, 0.0499, 0.0725, 0.12].map((yearly) => {
      const rate = yearly / 12;
      return [(250_000 * rate) / (1 - Math.pow(1 + rate, -360)), 1000 * (1 + rate) ** 120];
    }),
  fileSizes: () =>
    [1, 1000, 1024, 1024 ** 2, 1024 ** 3, 1024 ** 5, 1e15].map((size) => [
      Math.floor(Math.log(size) / Math.log(1024)),
      Math.floor(Math.log(size) / Math.log(10)),
      Math.floor(Math.log10(size)),
      Math.ceil(Math.log2(size)),
    ]),
  parsingNumbers: () =>
    [
      '12px',
      ' 1e3 ',
      '0x1F',
      '1,234.5',
      '1_000',
      '',
      '.5.',
      '-0',
      '٣',
      '9007199254740993',
      '0b11',
      'Infinity',
    ].map((text) => [Number(text), parseInt(text), parseFloat(text), isNaN(text)]),
  bigIntegers: async () => [
    Array.from({ length: 30 }, (_, index) => BigInt(index + 1)).reduce((a, b) => a * b),
    BigInt('0xffffffffffffffffff').toString(36),
    BigInt.asIntN(64, 0xcbf29ce484222325n * 0x100000001b3n),
    -7n / 2n,
    Number(2n ** 80n + 1n),
    await attempt(() => BigInt(1.5)),
  ],
  stringHashes: () => {
    let [fnv, java] = [0x811c9dc5, 0];
    for (const character of PROSE) {
      fnv = Math.imul(fnv ^ character.codePointAt(0), 0x01000193) >>> 0;
      java = (java * 31 + character.charCodeAt(0)) | 0;
    }
    return [fnv.toString(16), java, java.toString(36), (fnv * 16777619) % 2 ** 32];
  },
  reports: () => [
    ORDERS.map((order) => order.customer).sort(),
    ORDERS.map((order) => order.customer).sort((a, b) => a.localeCompare(b)),
    ORDERS.map((order) => order.id).sort(),
    ['v1.10', 'v1.9', 'V1.2'].sort(
      new Intl.Collator(undefined, { numeric: true, sensitivity: 'base' }).compare,
    ),
    Object.groupBy(ORDERS, (order) => order.country).FR.length,
    Object.keys(Object.fromEntries(ORDERS.map((order) => [order.id, 1]))),
    ORDERS.map((order) => new Intl.DisplayNames(['en'], { type: 'region' }).of(order.country)),
    new Intl.ListFormat('en').format(new Set(ORDERS.map((order) => order.country))),
    new Set([1, 2, 3]).intersection(new Set([3, 1])),
    [1, 2, 3, 11, 22].map((n) => new Intl.PluralRules('en', { type: 'ordinal' }).select(n)),
  ],
  words: () => [
    PROSE.normalize('NFD')
      .replace(/[\u0300-\u036f]/g, '')
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-'),
    PROSE.normalize('NFKD').replace(/\p{Diacritic}/gu, ''),
    PROSE.replace(/\b\w/g, (letter) => letter.toUpperCase()),
    PROSE.match(/[\p{L}\p{N}'’]+/gu),
    PROSE.split(/(?<=[.!?])\s+(?=\p{Lu})/u),
    PROSE.match(/\p{Extended_Pictographic}/gu),
    PROSE.replace(/\b(\w+)(?:\s+\1\b)+/gi, '$1'),
    PROSE.replaceAll('$4', '$$$&[$`]').length,
    [PROSE.length, [...PROSE].length, [...new Intl.Segmenter().segment(PROSE)].length, encode(PROSE).length],
    PROSE.split('').reverse().join('').isWellFormed(),
    'parseHTTPResponse2'.replace(/([a-z])([A-Z])|([A-Z]+)([A-Z][a-z])/g, '$1$3_$2$4'),
    '1234567.891'.replace(/\B(?=(\d{3})+(?!\d))/g, ','),
  ],
  csv: () =>
    Array.from(
      '\ufeffa,"b ""c"", d",\r\n1,"x\ny",3'.matchAll(/(?:"((?:""|[^"])*)"|([^,\r\n]*))(,|\r?\n|$)/g),
      (match) => [match[1] ?? match[2].trim(), match[3], match.index],
    ),
  patternsFromInput: () =>
    each(
      [
        '[a-',
        'a{2,1}',
        '(?<n>a)\\k<n>',
        '\\-',
        '[\\w-.]+',
        'a{',
        '(?i)a',
        '(?P<n>a)',
        '\\p{Foo}',
        'a**',
        '[^]',
      ],
      (source) => each(['', 'u', 'v', 'gg'], (flags) => new RegExp(source, flags).exec('aa-.{')?.[0]),
    ),
  longText: () => {
    const text = 'word '.repeat(60_000);
    return [
      /^(?:\w+\s)*$/.test(text),
      /^(.|\n)*$/.test(text),
      text.split(/\s+/).length,
      text.replace(/(\w+) /g, '$1').length,
    ];
  },
  base64: async () => [
    btoa(unescape(encodeURIComponent(PROSE))),
    btoa(String.fromCharCode(...encode(PROSE))),
    new TextDecoder().decode(Uint8Array.from(atob('w6nwn5iA'), (c) => c.charCodeAt(0))),
    JSON.parse(atob('eyJzdWIiOiI_Pz4-In0'.replace(/-/g, '+').replace(/_/g, '/'))),
    encode('é?>').toBase64({ alphabet: 'base64url', omitPadding: true }),
    Uint8Array.fromBase64('w6k=').toHex(),
    Uint8Array.fromHex('c3A9'),
    await attempt(() => decodeURIComponent('100%')),
  ],
  signedWebhook: async () => {
    const key = await crypto.subtle.importKey(
      'raw',
      encode('secret'),
      { name: 'HMAC', hash: 'SHA-256' },
      false,
      ['sign'],
    );
    return [
      toHex(await crypto.subtle.sign('HMAC', key, encode(JSON.stringify(ORDERS)))),
      toHex(await crypto.subtle.digest('sha-256', encode(''))),
      await attempt(() => crypto.subtle.digest('SHA-256', 'not bytes')),
      await attempt(() => crypto.subtle.digest('SHA256', encode(''))),
      await attempt(() => crypto.createHash('md5')),
    ];
  },
  callingAnApi: async () => {
    const url = new URL('/v1/search', 'http://api.test/base/');
    url.search = new URLSearchParams({ q: 'a&b c', tags: ['x', 'y'], page: 2, none: undefined });
    const send = async (body, headers) => {
      const response = await fetch(url, {
        method: 'post',
        body,
        headers,
        signal: AbortSignal.timeout(60_000),
      });
      return [response.ok, response.url, response.headers.get('Content-Type'), await response.text()];
    };
    return Promise.all([
      attempt(() =>
        send(JSON.stringify({ a: 1 }), { 'Content-Type': 'application/json', 'X-Key': undefined }),
      ),
      attempt(() => send({ a: 1 })),
      attempt(() => send(url.searchParams)),
      attempt(() => send('a', { 'X-Name': 'Zoë' })),
      attempt(() => fetch('api.test/path')),
      attempt(() => fetch(url, { body: 'a' })),
    ]);
  },
  readingEvents: async () => {
    const reader = new Response('data: {"a":"é"}\n\ndata: [DONE]\n\n').body.getReader();
    const decoder = new TextDecoder();
    let text = '';
    for (let next; !(next = await reader.read()).done;) text += decoder.decode(next.value, { stream: true });
    return text.split('\n\n');
  },
  givingUp: async () => {
    const controller = new AbortController();
    const stopped = new Promise(
      (_, reject) => (controller.signal.onabort = () => reject(controller.signal.reason)),
    );
    setTimeout(() => controller.abort(), 1);
    const settled = await Promise.allSettled([
      stopped,
      Promise.any([Promise.reject(1)]),
      Promise.try(() => 2),
    ]);
    return [settled, settled[0].reason instanceof Error, settled[0].reason.code, settled[1].reason.errors];
  },
  reportingErrors: () => {
    class Refusal extends Error {
      status = 403;
    }
    const error = new Refusal('no', { cause: new RangeError('why') });
    return [
      String(error),
      `${error.cause}`,
      JSON.stringify({ error: { ...error } }),
      error.constructor.name,
      Error.isError(error),
    ];
  },
  serializing: () => {
    const circle = {};
    circle.self = circle;
    return each(
      [
        () =>
          JSON.stringify(
            { b: [undefined, NaN, -0, 1e21, {}], 1: new Map([[1, 2]]), a: () => {}, e: [] },
            null,
            2,
          ),
        () => JSON.stringify(ORDERS[0], ['total', 'id'], '\t'),
        () =>
          JSON.stringify([
            new URL('http://a.test'),
            new Headers({ a: 1 }),
            new URLSearchParams('a'),
            encode('a'),
            /a/,
          ]),
        () => JSON.stringify(circle),
        () => JSON.parse('{"id":12345678901234567890,"a":1,"a":2,"__proto__":1}'),
        () => JSON.parse('['.repeat(1000) + ']'.repeat(1000)).length,
        () => JSON.parse({}),
      ],
      (step) => step(),
    );
  },
  iterating: () => [
    ORDERS.values()
      .filter((order) => order.total > 0)
      .map((order) => order.id)
      .take(2)
      .toArray(),
    ORDERS.findLast((order) => order.country === 'FR').id,
    [3, 1, 2].toSorted().with(-1, 0).toSpliced(0, 1),
    Array(3).map(() => 1),
    ['1', '2', '11'].map(parseInt),
    Math.max(...Array.from({ length: 50_000 }, (_, index) => index)),
    Map.groupBy([1, 2, 3], (n) => n % 2),
  ],
  mistakes: () =>
    each(
      [
        () => (Object.freeze({ a: 1 }).a = 2),
        () => [].reduce((a, b) => a + b),
        () => 'a'.repeat(-1),
        () => new Array(1.5),
        () => (1).toFixed(101),
        () => 'a'.replaceAll(/a/, ''),
        () => new Map({ a: 1 }),
        () => (5).toLocaleString('en_US'),
        () => (5).toLocaleString('en', { style: 'currency' }),
        () => new Intl.DateTimeFormat('en').format('2025-01-01'),
        () => MOMENT.toLocaleDateString('en', { month: 'full' }),
        () => MOMENT.toLocaleString('en', { dateStyle: 'full', timeZoneName: 'short' }),
        () => new Response(ORDERS[0]).text(),
        () => new URL('example.test'),
        () => eval('1 + 1'),
      ],
      (step) => step(),
    ),
};
