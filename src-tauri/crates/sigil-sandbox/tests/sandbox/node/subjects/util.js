import assert from 'node:assert';
import { AsyncLocalStorage } from 'node:async_hooks';
import channels from 'node:diagnostics_channel';
import { performance } from 'node:perf_hooks';
import util from 'node:util';

import { all, differs, each, told } from '../kit.js';

function circular() {
  const value = { list: [] };
  value.list.push(value);
  return value;
}

const values = () => [
  1,
  '1',
  NaN,
  0,
  -0,
  null,
  undefined,
  [1],
  ['1'],
  [1, undefined],
  { 0: 1 },
  { a: { b: 1 } },
  { a: { b: 2 } },
  {},
  Object.create(null),
  new (class Point {})(),
  new Date(1),
  new Date(2),
  /a/g,
  /a/,
  new Error('a'),
  new Error('b'),
  new Map([[{}, 1]]),
  new Map([[{}, 2]]),
  new Set([1, [2]]),
  new Set([[2], 1]),
  Buffer.of(1),
  Uint8Array.of(1),
  new ArrayBuffer(1),
  Object(1),
  Object(2),
  circular(),
  new URL('http://a/'),
  new URL('http://b/'),
];
const holds = (test) =>
  values().map((left) =>
    values()
      .map((right) => Number(test(left, right)))
      .join(''),
  );

function passes(assertion) {
  return (left, right) => {
    try {
      return assertion(left, right, 'no') === undefined;
    } catch {
      return false;
    }
  };
}

export default {
  inspects: () =>
    each(
      [
        ...values().filter(
          (value) => !(value instanceof Error || value instanceof URL || value instanceof ArrayBuffer),
        ),
        () => {},
        Symbol('s'),
        1n,
        Array(120).fill(1),
        { a: { b: { c: { d: 1 } } } },
        { [util.inspect.custom]: () => 'mine' },
      ],
      (value) => util.inspect(value),
    ),
  inspectsWithOptions: () => [
    util.inspect({ b: [[[['x']]]], a: 1 }, { depth: null, sorted: true, breakLength: 10 }),
    util.inspect('a', { colors: true }),
  ],
  inspectsAPromise: differs('Its state is not shown.', 'pending', () => util.inspect(Promise.resolve(1))),
  formats: () => [
    util.format('%s:%d:%i:%j:%o %%', 'a', '1.5', 2.9, { a: 1 }, [1], 'rest', {}),
    util.stripVTControlCharacters('\x1b[1ma'),
  ],
  types: () =>
    each(
      [
        ...values(),
        async () => {},
        (function* () {})(),
        Promise.resolve(),
        new Proxy({}, {}),
        new Map().keys(),
        Object.create(Date.prototype),
        new DataView(new ArrayBuffer(0)),
        new Float32Array(),
        function* () {},
        (function () {
          return arguments;
        })(),
      ],
      (value) =>
        Object.keys(util.types)
          .filter((name) => util.types[name](value))
          .sort(),
    ),
  isDeepStrictEqual: () => holds(util.isDeepStrictEqual),
  deepEqual: () => holds(passes(assert.deepEqual)),
  asserts: () =>
    all(
      () => assert(0),
      () => assert.ok(1),
      () => assert.equal(1, '1'),
      () => assert.strict.equal(1, '1'),
      () => assert.notStrictEqual(1, 1),
      () => assert.match('a', /b/),
      () => assert.ifError(null),
      () => assert.fail(new RangeError()),
      () => assert.throws(() => {}),
      () => assert.throws(() => null.a, TypeError),
      () => assert.throws(() => null.a, RangeError),
      () =>
        assert.throws(() => assert.strictEqual(1, 2, 'mine'), {
          name: 'AssertionError',
          message: /mine/,
          actual: 1,
          expected: 2,
        }),
      () => assert.rejects(Promise.reject(new Error('a')), /a/),
      () => assert.doesNotReject(async () => null.a),
    ),
  convertsFunctions: () =>
    all(
      () => util.promisify((a, done) => done(null, a + 1))(1),
      () => util.promisify((done) => done(new RangeError()))(),
      () => util.promisify(1),
      () => told((done) => util.callbackify(async (a) => a)(1, done)),
      () => told(util.callbackify(() => Promise.reject(null))),
    ),
  parsesArguments: () =>
    util.parseArgs({
      args: ['-f', '--bar=b', 'rest'],
      allowPositionals: true,
      options: { foo: { type: 'boolean', short: 'f' }, bar: { type: 'string' } },
    }),
  storesSynchronously() {
    const storage = new AsyncLocalStorage();
    const bound = storage.run(1, () => AsyncLocalStorage.bind(() => storage.getStore()));
    return [storage.run(2, () => [storage.getStore(), bound()]), storage.getStore()];
  },
  storesNothingAcrossAnAwait: differs('The engine cannot carry it.', 'ERR_NOT_SUPPORTED', () =>
    new AsyncLocalStorage().run(1, async () => 1),
  ),
  async traces() {
    const seen = [];
    const tracing = channels.tracingChannel('work');
    const stages = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'];
    tracing.subscribe(Object.fromEntries(stages.map((stage) => [stage, () => seen.push(stage)])));
    seen.push(
      tracing.traceSync(() => 1),
      await all(() => tracing.tracePromise(async () => null.a)),
    );
    await new Promise((done) => tracing.traceCallback(setImmediate, 0, {}, null, done));
    return [seen, channels.hasSubscribers('tracing:work:end'), channels.hasSubscribers('other')];
  },
  measures() {
    performance.mark('a', { startTime: 5 });
    performance.mark('b', { startTime: 8 });
    return [
      performance.measure('m', 'a', 'b').duration,
      performance.getEntriesByType('mark').map(({ name }) => name),
    ];
  },
};
