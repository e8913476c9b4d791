// Every global of workerd's, and every member of each, is either here or listed as missing.

import { differs } from './kit/index.js';

const words = (text) => text.trim().split(/\s+/);

const PRESENT = words(`
  AbortController AbortSignal AggregateError Array ArrayBuffer AsyncDisposableStack Atomics BigInt
  BigInt64Array BigUint64Array Blob Body Boolean ByteLengthQueuingStrategy CloseEvent CompressionStream
  CountQueuingStrategy Crypto CryptoKey CustomEvent DOMException DataView Date DecompressionStream
  DisposableStack Error ErrorEvent EvalError Event EventTarget File FinalizationRegistry FixedLengthStream
  Float16Array Float32Array Float64Array FormData Function HTMLRewriter Headers IdentityTransformStream
  Infinity Int16Array Int32Array Int8Array Iterator JSON Map Math MessageChannel MessageEvent MessagePort NaN
  Navigator Number Object Promise Proxy RangeError ReadableByteStreamController ReadableStream
  ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableStreamDefaultController
  ReadableStreamDefaultReader ReferenceError Reflect RegExp Request Response Set SharedArrayBuffer String
  SubtleCrypto SuppressedError Symbol SyntaxError TextDecoder TextDecoderStream TextEncoder TextEncoderStream
  TransformStream TransformStreamDefaultController TypeError URIError URL URLPattern URLSearchParams
  Uint16Array Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef WeakSet WritableStream
  WritableStreamDefaultController WritableStreamDefaultWriter addEventListener atob btoa clearInterval
  clearTimeout console crypto decodeURI decodeURIComponent dispatchEvent encodeURI encodeURIComponent escape
  eval fetch isFinite isNaN navigator origin parseFloat parseInt performance queueMicrotask
  removeEventListener reportError scheduler setInterval setTimeout structuredClone unescape`);

const ABSENT = words(`
  Cache CacheStorage Cloudflare EventSource ExtendableEvent FetchEvent PromiseRejectionEvent ScheduledEvent
  ServiceWorkerGlobalScope TailEvent TraceEvent WebAssembly WebSocket WebSocketPair
  WebSocketRequestResponsePair WorkerGlobalScope caches`);

/** `Intl` has subjects of its own, and `InternalError` is the engine's. */
const ELSEWHERE = words('Intl InternalError constructor globalThis self undefined');

const ONLY_WORKERD = {
  Atomics: ['waitAsync'],
  ReadableStreamBYOBRequest: ['atLeast'],
  Request: ['fetcher'],
  Response: ['cf'],
  console: ['context'],
};

/** Members that the engine or a polyfill has ahead of workerd, or that workerd puts on each instance. */
const ONLY_HERE = {
  ArrayBuffer: ['immutable', 'sliceToImmutable', 'transferToImmutable'],
  CloseEvent: ['code', 'reason', 'wasClean'],
  DOMException: ['code'],
  Iterator: ['chunks', 'windows'],
  MessageEvent: ['data', 'lastEventId', 'origin', 'ports', 'source'],
  ReadableStream: ['toJSON'],
  URLPattern: ['compareComponent'],
  WritableStreamDefaultController: ['abortReason'],
};

function namesOf(object) {
  const names = [];
  for (
    let owner = object;
    owner && ![Object.prototype, Function.prototype].includes(owner);
    owner = Object.getPrototypeOf(owner)
  ) {
    names.push(...Object.getOwnPropertyNames(owner));
  }
  return names.filter(
    (name) => !['arguments', 'caller', 'constructor', 'length', 'name', 'prototype', 'stack'].includes(name),
  );
}

function membersOf(name) {
  const value = globalThis[name];
  if (Object(value) !== value) return [];
  return [...new Set([...namesOf(value), ...namesOf(value.prototype)])].sort();
}

function oneSided(table, isHere) {
  const reason = `Only ${isHere ? 'the sandbox' : 'workerd'} has it.`;
  const cases = Object.entries(table).flatMap(([name, members]) =>
    members.map((member) => [
      `${name}.${member}`,
      differs(reason, String(isHere), () => membersOf(name).includes(member)),
    ]),
  );
  return Object.fromEntries(cases);
}

export default {
  ...oneSided(ONLY_WORKERD, false),
  ...oneSided(ONLY_HERE, true),
  unlisted: () => namesOf(globalThis).filter((name) => ![...PRESENT, ...ABSENT, ...ELSEWHERE].includes(name)),
  ...Object.fromEntries(
    PRESENT.map((name) => [
      name,
      () => [
        typeof globalThis[name],
        membersOf(name).filter((member) => ![ONLY_WORKERD[name], ONLY_HERE[name]].flat().includes(member)),
      ],
    ]),
  ),
  ...Object.fromEntries(
    ABSENT.map((name) => [
      name,
      differs(
        'It is left undefined, so that a test for it tells the truth.',
        'false',
        () => name in globalThis,
      ),
    ]),
  ),
};
