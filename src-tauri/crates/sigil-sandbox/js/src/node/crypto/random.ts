// Random bytes and numbers.

import { outOfRange, toInteger, wrongType } from '../shared/errors.ts';
import { withCallback, withOptionalCallback } from '../shared/functions.ts';

declare const native: {
  random(length: number): Uint8Array;
};

const { Buffer, toBuffer } = load('node/buffer');

/** The most that the native function gives. */
const STEP = 64 << 10;

const INT_BYTES = 6;
const INT_RANGE = 256 ** INT_BYTES;

/** `offset` and `size` count the target's own elements. */
function randomFillSync<Target>(target: Target, offset: unknown = 0, size?: unknown): Target {
  if (typeof target === 'string') throw wrongType('buf', 'an ArrayBuffer or a view of one', target);
  const bytes = toBuffer(target, 'buf');
  const width = (target as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  const count = bytes.length / width;
  const start = toInteger(offset, 'offset', 0, count);
  const end = (start + toInteger(size ?? count - start, 'size', 0, count - start)) * width;
  for (let at = start * width; at < end; at += STEP) bytes.set(native.random(Math.min(end - at, STEP)), at);
  return target;
}

export function randomBytes(size: unknown): Uint8Array {
  return randomFillSync(Buffer.alloc(size));
}

function randomInt(...bounds: unknown[]): number {
  const [least, above] = (bounds.length < 2 ? [0, ...bounds] : bounds).map((bound, index) =>
    toInteger(bound, index === 0 ? 'min' : 'max', Number.MIN_SAFE_INTEGER),
  ) as [number, number];
  const range = above - least;
  if (!(range > 0 && range < INT_RANGE)) throw outOfRange('max - min', `> 0 and < ${INT_RANGE}`, range);
  // Numbers in the last, partial multiple of the range are drawn again, or the low results would be likelier.
  for (;;) {
    const drawn = native.random(INT_BYTES).reduce((value, byte) => value * 256 + byte, 0);
    if (drawn < INT_RANGE - (INT_RANGE % range)) return least + (drawn % range);
  }
}

export const random = {
  getRandomValues: (view: unknown) => load('crypto').crypto.getRandomValues(view),
  pseudoRandomBytes: withOptionalCallback(randomBytes),
  randomBytes: withOptionalCallback(randomBytes),
  randomFill: withCallback(randomFillSync),
  randomFillSync,
  randomInt: withOptionalCallback(randomInt),
  randomUUID: () => load('crypto').crypto.randomUUID(),
};
