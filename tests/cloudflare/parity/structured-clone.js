import { after, differs, each, utf8 } from './kit/index.js';

const tagOf = (value) => Object.prototype.toString.call(value);

export default {
  primitives: () => each([undefined, null, -0, NaN, 1n, 'é\ud800', true, Symbol()], structuredClone),
  noArgument: () => structuredClone(),
  boxed: () =>
    each([Object(1), Object('a'), Object(false), Object(1n), Object(Symbol())], (value) => {
      const copy = structuredClone(value);
      return [tagOf(copy), copy.valueOf(), copy === value];
    }),
  builtIns: () =>
    each([new Date(5), new Date(NaN), new Map([[{ a: 1 }, new Set([[2]])]])], (value) =>
      structuredClone(Object.assign(value, { extra: 1 })),
    ),
  regularExpression: () => {
    const copy = structuredClone(Object.assign(/a\//giu, { lastIndex: 3 }));
    return [copy.source, copy.flags, copy.lastIndex];
  },
  arrays: () => {
    const copy = structuredClone(Object.assign(new Array(4), { 1: 'a', extra: 2 }));
    return [copy.length, Object.entries(copy)];
  },
  properties: () => {
    const source = Object.defineProperties(
      { [Symbol()]: 1, plain: 1 },
      { hidden: { value: 1 }, computed: { get: () => 2, enumerable: true } },
    );
    return Object.getOwnPropertyDescriptors(structuredClone(Object.freeze(source)));
  },
  ownProto: () => Object.keys(structuredClone(JSON.parse('{"__proto__":{"a":1}}'))),
  instances: () => {
    class Point {
      x = 1;
      get [Symbol.toStringTag]() {
        return 'Point';
      }
    }
    class Bag extends Map {}
    class List extends Array {}
    return each(
      [new Point(), new Bag([[1, 2]]), List.of(1), Object.create(null), Object.create({ a: 1 })],
      (value) => {
        const copy = structuredClone(value);
        return [copy.constructor.name, copy];
      },
    );
  },
  sharing: () => {
    const shared = {};
    const copy = structuredClone(
      after({ a: shared, b: new Map([[shared, shared]]) }, (it) => (it.self = it)),
    );
    return [copy.self === copy, copy.b.get(copy.a) === copy.a, copy.a === shared];
  },
  views: () => {
    const { buffer } = utf8('abcdefgh');
    const copy = structuredClone([buffer, new Uint16Array(buffer, 2, 2), new DataView(buffer, 1, 3)]);
    return [copy, copy[1].buffer === copy[0], copy[1].byteOffset, copy[0] === buffer];
  },
  resizable: () => structuredClone(new ArrayBuffer(1, { maxByteLength: 8 })).maxByteLength,
  errors: () =>
    each(
      [
        new RangeError('a', { cause: { b: 1 } }),
        Object.assign(new Error('a'), { name: 'Mine', code: 5 }),
        new (class extends TypeError {})('a'),
        new AggregateError([1], 'a'),
        new DOMException('a', 'AbortError'),
      ],
      (error) => {
        const copy = structuredClone(error);
        return [
          copy.constructor.name,
          copy.name,
          copy.message,
          copy.cause,
          copy.code,
          copy.stack === error.stack,
        ];
      },
    ),
  refused: () =>
    each(
      [
        () => 1,
        { a: class {} },
        Promise.resolve(),
        new WeakMap(),
        new WeakSet(),
        new WeakRef({}),
        new Proxy({}, {}),
        [].values(),
        (function* () {})(),
      ],
      structuredClone,
    ),
  platformObjects: () =>
    each(
      [
        new URL('a:b'),
        new URLSearchParams(),
        new Blob(['a']),
        new File([], 'a'),
        new FormData(),
        new ReadableStream(),
        new TextEncoder(),
        new AbortController(),
        new Event('a'),
        AbortSignal.abort(),
      ],
      (value) => tagOf(structuredClone(value)),
    ),
  headers: () => [...structuredClone(new Headers({ a: 1 }))],
  key: async () =>
    tagOf(
      structuredClone(await crypto.subtle.generateKey({ name: 'AES-GCM', length: 128 }, true, ['encrypt'])),
    ),
  transfer: () => {
    const bytes = utf8('ab');
    return [structuredClone({ bytes }, { transfer: [bytes.buffer] }), bytes.length];
  },
  badTransfers: () => {
    const buffer = new ArrayBuffer(1);
    return each([[utf8('a')], [{}], [buffer, buffer]], (transfer) => structuredClone(1, { transfer }));
  },
  detached: () => structuredClone(after(new ArrayBuffer(1), (buffer) => buffer.transfer())),
  requestsAndResponses: differs('They are refused, as the standard says.', 'DataCloneError', () =>
    each([new Request('http://a.test'), new Response()], (value) => tagOf(structuredClone(value))),
  ),
};
