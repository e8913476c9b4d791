import { complaint, differs, each } from './kit/index.js';

export default {
  classNames: () =>
    [
      Headers,
      Request,
      Response,
      URL,
      URLSearchParams,
      ReadableStream,
      AbortSignal,
      TextDecoder,
      CryptoKey,
    ].map((type) => type.name),
  tags: (request) =>
    [
      new Headers(),
      request,
      new Response(),
      new URL('a:b'),
      new TextEncoder(),
      crypto,
      new TransformStream(),
    ].map((value) => Object.prototype.toString.call(value)),
  globals: () => [
    self === globalThis,
    typeof window,
    typeof process,
    typeof require,
    typeof performance.now(),
  ],
  replacedGlobal: () => {
    const kept = scheduler;
    globalThis.scheduler = 1;
    const seen = scheduler;
    globalThis.scheduler = kept;
    return seen;
  },
  localTime: () => [new Date(0).getTimezoneOffset(), new Date(2020, 6, 1).toISOString()],
  codeGeneration: () =>
    each([() => {}, async () => {}, function* () {}], (sample) => sample.constructor('1')),
  functionsAreFunctions: () => [
    (() => {}) instanceof Function,
    (() => {}).constructor === Function,
    (async () => {}).constructor.name,
  ],
  unknownName: () => nowhere,
  assignedBeforeUse: () => {
    const shadow = Object.create(globalThis);
    shadow.FormData = 1;
    return [shadow.FormData, typeof FormData, 'Blob' in self, Object.keys(globalThis).includes('Blob')];
  },
  navigator: () => [navigator, origin],
  sendBeacon: differs('It is refused by name.', 'sendBeacon is not supported', () =>
    complaint(() => navigator.sendBeacon('http://echo.test/')),
  ),
  contextExports: differs(
    'A capability has one entry point, and no bindings to itself.',
    'undefined',
    (request, env, ctx) => typeof ctx.exports,
  ),
  methodWithoutItsObject: differs(
    'It works, where workerd throws.',
    '36',
    () => crypto.randomUUID.call(undefined).length,
  ),
};
