// The ways to make a Buffer, and the rest of its class's own functions.

import { coded, outOfRange, toInteger, wrongType } from '../shared/errors.ts';
import { encodingOr, findEncoding } from './encodings.ts';
import { Buffer, toUint8Array } from './instance.ts';

declare const native: {
  compare(left: Uint8Array, right: Uint8Array): number;
  utf8Length(text: string): number;
};

/** The engine's limit for any `ArrayBuffer`. */
export const MAX_LENGTH = 2 ** 31 - 1;

const SOURCES = 'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object';

function isArrayBuffer(value: unknown): value is ArrayBuffer {
  return value instanceof ArrayBuffer || value instanceof SharedArrayBuffer;
}

function over(memory: ArrayBuffer, offset: unknown, length: unknown): Buffer {
  const start = Number(offset) || 0;
  const count = length === undefined ? memory.byteLength - start : Math.max(Number(length) || 0, 0);
  if (start > memory.byteLength || start + count > memory.byteLength) {
    throw coded('ERR_BUFFER_OUT_OF_BOUNDS', '"offset" or "length" is outside of buffer bounds', RangeError);
  }
  return new Buffer(memory, start, count);
}

function from(value: unknown, encodingOrOffset?: unknown, length?: unknown): Buffer {
  if (typeof value === 'string') return new Buffer(encodingOr(encodingOrOffset).encode(value));
  if (value instanceof Uint8Array || Array.isArray(value)) return new Buffer(value as ArrayLike<number>);
  if (isArrayBuffer(value)) return over(value, encodingOrOffset, length);
  if (typeof value === 'object' && value !== null) {
    const source = value as Partial<Record<string | symbol, unknown>>;
    const inner: unknown = typeof source.valueOf === 'function' ? value.valueOf() : value;
    if (inner !== value && (typeof inner === 'string' || (typeof inner === 'object' && inner !== null))) {
      return from(inner, encodingOrOffset, length);
    }
    if (typeof source.length === 'number') return new Buffer(value as ArrayLike<number>);
    if (source.length !== undefined || ArrayBuffer.isView(value)) return new Buffer(0);
    if (source.type === 'Buffer' && Array.isArray(source.data)) return from(source.data);
    const convert = source[Symbol.toPrimitive];
    const text: unknown = typeof convert === 'function' && convert.call(value, 'string');
    if (typeof text === 'string') return from(text, encodingOrOffset);
  }
  throw wrongType('first', SOURCES, value);
}

function alloc(size: unknown, fill?: unknown, encoding?: unknown): Buffer {
  if (typeof size !== 'number') throw wrongType('size', 'of type number', size);
  if (!(size >= 0 && size <= MAX_LENGTH)) throw outOfRange('size', `>= 0 && <= ${MAX_LENGTH}`, size);
  const buffer = new Buffer(size);
  return fill === undefined || fill === 0 ? buffer : buffer.fill(fill, 0, buffer.length, encoding);
}

function concat(list: unknown, totalLength?: unknown): Buffer {
  if (!Array.isArray(list)) throw wrongType('list', 'an instance of Array', list);
  let length = 0;
  for (const item of list) length += toUint8Array(item, 'list').length;
  if (totalLength !== undefined && list.length > 0) length = toInteger(totalLength, 'length');
  const whole = new Buffer(length);
  let offset = 0;
  for (const item of list as Uint8Array[]) {
    const fitting = offset + item.length > length ? item.subarray(0, length - offset) : item;
    whole.set(fitting, offset);
    offset += fitting.length;
  }
  return whole;
}

function byteLength(value: unknown, encoding?: unknown): number {
  if (typeof value === 'string') return (findEncoding(encoding)?.byteLength ?? native.utf8Length)(value);
  if (ArrayBuffer.isView(value) || isArrayBuffer(value)) return value.byteLength;
  throw wrongType('string', 'of type string or an instance of Buffer or ArrayBuffer', value);
}

export const statics = {
  poolSize: 8192,
  from,
  of: (...bytes: number[]) => new Buffer(bytes),
  copyBytesFrom(view: Uint8Array, offset = 0, length = Infinity): Buffer {
    const items = view.subarray(offset, offset + length);
    return new Buffer(new Uint8Array(items.buffer, items.byteOffset, items.byteLength));
  },
  alloc,
  allocUnsafe: (size: unknown) => alloc(size),
  allocUnsafeSlow: (size: unknown) => alloc(size),
  isBuffer: (value: unknown): value is Buffer => value instanceof Buffer,
  isEncoding: (name: unknown) => typeof name === 'string' && findEncoding(name) !== undefined,
  compare: (left: unknown, right: unknown) =>
    native.compare(toUint8Array(left, 'buf1'), toUint8Array(right, 'buf2')),
  concat,
  byteLength,
};
