// Buffer's `read…` and `write…` methods for numbers.

import { coded, outOfRange, toInteger, wrongType } from '../shared/errors.ts';

type Numeric = number | bigint;
type Get = (this: DataView, at: number, isLittle: boolean) => Numeric;
type Put = (this: DataView, at: number, value: Numeric, isLittle: boolean) => void;

/** Node's name, that of `DataView`, the size, and for an integer its range. */
const KINDS: [string, string, number, Numeric?, Numeric?][] = [
  ['UInt8', 'Uint8', 1, 0, 0xff],
  ['Int8', 'Int8', 1, -0x80, 0x7f],
  ['UInt16', 'Uint16', 2, 0, 0xffff],
  ['Int16', 'Int16', 2, -0x8000, 0x7fff],
  ['UInt32', 'Uint32', 4, 0, 0xffffffff],
  ['Int32', 'Int32', 4, -0x80000000, 0x7fffffff],
  ['BigUInt64', 'BigUint64', 8, 0n, 2n ** 64n - 1n],
  ['BigInt64', 'BigInt64', 8, -(2n ** 63n), 2n ** 63n - 1n],
  ['Float', 'Float32', 4],
  ['Double', 'Float64', 8],
];

function badOffset(bytes: Uint8Array, offset: unknown, size: number): Error {
  if (typeof offset !== 'number') return wrongType('offset', 'of type number', offset);
  if (!Number.isInteger(offset)) return outOfRange('offset', 'an integer', offset);
  if (bytes.length >= size) return outOfRange('offset', `>= 0 and <= ${bytes.length - size}`, offset);
  return coded('ERR_BUFFER_OUT_OF_BOUNDS', 'Attempt to access memory outside buffer bounds', RangeError);
}

/** A typed array has nothing at a place that is negative or not whole. */
function checkOffset(bytes: Uint8Array, offset: unknown, size: number): asserts offset is number {
  if (typeof offset !== 'number' || bytes[offset] === undefined || offset + size > bytes.length) {
    throw badOffset(bytes, offset, size);
  }
}

function checkValue(value: Numeric, least: Numeric = -Infinity, most: Numeric = Infinity): void {
  if (value < least || value > most) throw outOfRange('value', `>= ${least} and <= ${most}`, value);
}

function fixedSize([, kind, size, least, most]: (typeof KINDS)[number], isLittle: boolean) {
  const get = Reflect.get(DataView.prototype, `get${kind}`) as Get;
  const put = Reflect.get(DataView.prototype, `set${kind}`) as Put;
  return {
    read(this: Uint8Array, offset: unknown = 0): Numeric {
      checkOffset(this, offset, size);
      return get.call(new DataView(this.buffer), this.byteOffset + offset, isLittle);
    },
    write(this: Uint8Array, value: Numeric, offset: unknown = 0): number {
      checkValue(value, least, most);
      checkOffset(this, offset, size);
      put.call(new DataView(this.buffer), this.byteOffset + offset, value, isLittle);
      return offset + size;
    },
  };
}

function anySize(isSigned: boolean, isLittle: boolean) {
  const place = (offset: number, size: number, rank: number) => offset + (isLittle ? rank : size - 1 - rank);
  return {
    read(this: Uint8Array, offset: unknown, byteLength: unknown): number {
      const size = toInteger(byteLength, 'byteLength', 1, 6);
      checkOffset(this, offset, size);
      let value = 0;
      for (let rank = size - 1; rank >= 0; rank--)
        value = value * 256 + (this[place(offset, size, rank)] ?? 0);
      return isSigned && value >= 256 ** size / 2 ? value - 256 ** size : value;
    },
    write(this: Uint8Array, value: number, offset: unknown, byteLength: unknown): number {
      const size = toInteger(byteLength, 'byteLength', 1, 6);
      const least = isSigned ? -(256 ** size) / 2 : 0;
      checkValue(value, least, least + 256 ** size - 1);
      checkOffset(this, offset, size);
      const whole = Math.trunc(value);
      for (let rank = 0; rank < size; rank++)
        this[place(offset, size, rank)] = Math.floor(whole / 256 ** rank);
      return offset + size;
    },
  };
}

export function numberMethods(): Record<string, unknown> {
  const methods: Record<string, unknown> = {};
  const add = (name: string, { read, write }: { read: unknown; write: unknown }) => {
    for (const spelling of [name, name.replace('UInt', 'Uint')]) {
      methods[`read${spelling}`] = read;
      methods[`write${spelling}`] = write;
    }
  };
  for (const order of ['LE', 'BE']) {
    for (const kind of KINDS) add(kind[2] === 1 ? kind[0] : kind[0] + order, fixedSize(kind, order === 'LE'));
    add(`UInt${order}`, anySize(false, order === 'LE'));
    add(`Int${order}`, anySize(true, order === 'LE'));
  }
  return methods;
}
