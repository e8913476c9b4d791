// The methods of a Buffer.

import { coded, outOfRange, toInteger, wrongType, wrongValue } from '../shared/errors.ts';
import { encodingNamed, encodingOr } from './encodings.ts';
import { search } from './search.ts';

declare const native: {
  compare(left: Uint8Array, right: Uint8Array): number;
  swapped(bytes: Uint8Array, width: number): ArrayBuffer;
};

export const INSPECT_MAX_BYTES = 50;

export function toUint8Array(value: unknown, name: string): Uint8Array {
  if (value instanceof Uint8Array) return value;
  throw wrongType(name, 'an instance of Buffer or Uint8Array', value);
}

/** `start` and `end` are within the bytes. */
function part(bytes: Uint8Array, start: number, end: number): Uint8Array {
  if (start === 0 && end === bytes.length) return bytes;
  return new Uint8Array(bytes.buffer, bytes.byteOffset + start, end > start ? end - start : 0);
}

function clamp(place: unknown, length: number): number {
  const whole = Math.trunc(place as number) || 0;
  return whole < 0 ? 0 : whole > length ? length : whole;
}

function checkedPart(bytes: Uint8Array, name: string, start: unknown = 0, end: unknown = bytes.length) {
  const last = toInteger(end, `${name}End`, 0, bytes.length);
  return part(bytes, Math.min(toInteger(start, `${name}Start`), last), last);
}

function swap(bytes: Uint8Array, width: number): void {
  if (bytes.length % width !== 0) {
    throw coded('ERR_INVALID_BUFFER_SIZE', `Buffer size must be a multiple of ${width * 8}-bits`, RangeError);
  }
  bytes.set(new Uint8Array(native.swapped(bytes, width)));
}

/** Extending `Uint8Array<ArrayBuffer>` would keep only one of its constructor's forms. */
type Base = new (
  source: number | ArrayLike<number> | ArrayBuffer,
  offset?: number,
  length?: number,
) => Uint8Array<ArrayBuffer>;

export class Buffer extends (Uint8Array as Base) {
  override toString(encoding?: unknown, start: unknown = 0, end: unknown = this.length): string {
    return encodingNamed(encoding).decode(part(this, clamp(start, this.length), clamp(end, this.length)));
  }

  toJSON(): object {
    return { type: 'Buffer', data: Array.from(this) };
  }

  inspect(): string {
    const shown = this.toString('hex', 0, INSPECT_MAX_BYTES).replace(/..(?!$)/g, '$& ');
    const more = this.length - INSPECT_MAX_BYTES;
    return `<Buffer ${shown}${more > 0 ? ` ... ${more} more byte${more > 1 ? 's' : ''}` : ''}>`;
  }

  write(text: unknown, offset?: unknown, length?: unknown, name?: unknown): number {
    if (typeof text !== 'string') throw wrongType('string', 'of type string', text);
    if (typeof offset === 'string') [offset, length, name] = [0, undefined, offset];
    else if (typeof length === 'string') [length, name] = [undefined, length];
    const start = toInteger(offset ?? 0, 'offset', 0, this.length);
    const room = Math.min(toInteger(length ?? this.length, 'length', 0, this.length), this.length - start);
    const encoding = encodingOr(name);
    const bytes = new Uint8Array(encoding.encode(text));
    const count = bytes.length <= room ? bytes.length : (encoding.fit?.(bytes, room) ?? room);
    this.set(part(bytes, 0, count), start);
    return count;
  }

  override fill(value: unknown, offset?: unknown, end?: unknown, encoding?: unknown): this {
    if (typeof offset === 'string') [offset, end, encoding] = [0, undefined, offset];
    else if (typeof end === 'string') [end, encoding] = [undefined, end];
    const start = toInteger(offset ?? 0, 'offset');
    const stop = toInteger(end ?? this.length, 'end', 0, this.length);
    const pattern =
      typeof value === 'string' && value ? new Uint8Array(encodingOr(encoding).encode(value)) : value;
    if (!(pattern instanceof Uint8Array)) return super.fill(Number(pattern), start, stop);
    if (start >= stop) return this;
    if (pattern.length === 0) throw wrongValue('value', 'has no bytes');
    this.set(part(pattern, 0, Math.min(pattern.length, stop - start)), start);
    for (let done = pattern.length; start + done < stop; done *= 2) {
      this.copyWithin(start + done, start, Math.min(start + done, stop - done));
    }
    return this;
  }

  copy(target: unknown, targetStart = 0, sourceStart = 0, sourceEnd = this.length): number {
    const room = toUint8Array(target, 'target');
    if (targetStart < 0) throw outOfRange('targetStart', '>= 0', targetStart);
    if (sourceEnd < 0) throw outOfRange('sourceEnd', '>= 0', sourceEnd);
    if (sourceStart < 0 || sourceStart > this.length) {
      throw outOfRange('sourceStart', `>= 0 && <= ${this.length}`, sourceStart);
    }
    const to = clamp(targetStart, room.length);
    const from = clamp(sourceStart, this.length);
    const count = Math.min(clamp(sourceEnd, this.length) - from, room.length - to);
    if (count <= 0) return 0;
    room.set(part(this, from, from + count), to);
    return count;
  }

  /** Unlike that of a typed array, it shares the memory. */
  override slice(start?: number, end?: number): Buffer {
    return this.subarray(start, end);
  }

  declare subarray: (start?: number, end?: number) => Buffer;

  equals(other: unknown): boolean {
    return native.compare(this, toUint8Array(other, 'otherBuffer')) === 0;
  }

  compare(target: unknown, ...[targetStart, targetEnd, start, end]: unknown[]): number {
    const theirs = checkedPart(toUint8Array(target, 'target'), 'target', targetStart, targetEnd);
    return native.compare(checkedPart(this, 'source', start, end), theirs);
  }

  override indexOf(value: unknown, offset?: unknown, encoding?: unknown): number {
    return search(this, [value, offset, encoding], true);
  }

  override lastIndexOf(value: unknown, offset?: unknown, encoding?: unknown): number {
    return search(this, [value, offset, encoding], false);
  }

  override includes(value: unknown, offset?: unknown, encoding?: unknown): boolean {
    return search(this, [value, offset, encoding], true) !== -1;
  }

  swap16(): this {
    swap(this, 2);
    return this;
  }

  swap32(): this {
    swap(this, 4);
    return this;
  }

  swap64(): this {
    swap(this, 8);
    return this;
  }
}
