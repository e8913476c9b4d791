// `Buffer` and `node:buffer`. The `buffer` package loops over bytes in JavaScript, which an
// interpreter cannot afford.

import { viewOf } from '../../shared/webidl.ts';
import { refusals, wrongType } from '../shared/errors.ts';
import { deferred } from '../shared/functions.ts';
import { Buffer as Instance, INSPECT_MAX_BYTES } from './instance.ts';
import { numberMethods } from './numbers.ts';
import { MAX_LENGTH, statics } from './statics.ts';

declare const native: Record<'isUtf8' | 'isAscii', (bytes: Uint8Array) => boolean>;

const MAX_STRING_LENGTH = 2 ** 30 - 1;

const { prototype } = Instance;

/** The deprecated constructor, which packages still call, with `new` or without. */
function construct(value: unknown, encodingOrOffset?: unknown, length?: unknown): Instance {
  return typeof value === 'number' ? statics.alloc(value) : statics.from(value, encodingOrOffset, length);
}

const Buffer = Object.assign(construct, statics, { prototype });
Object.setPrototypeOf(Buffer, Uint8Array);
Object.defineProperties(Buffer, { name: { value: 'Buffer' }, [Symbol.species]: { value: Instance } });

// Packages that imitate a Buffer copy its methods with `for … in`.
for (const name of Object.getOwnPropertyNames(prototype)) {
  Object.defineProperty(prototype, name, name === 'constructor' ? { value: Buffer } : { enumerable: true });
}
Object.assign(prototype, numberMethods(), {
  toLocaleString: prototype.toString,
  [Symbol.for('nodejs.util.inspect.custom')]: prototype.inspect,
});

// Node does not document these, and parsers use them for speed.
for (const encoding of ['ascii', 'base64', 'base64url', 'hex', 'latin1', 'ucs2', 'utf8']) {
  Object.assign(prototype, {
    [`${encoding}Slice`](this: Uint8Array, start?: number, end?: number) {
      return prototype.toString.call(this, encoding, start, end);
    },
    [`${encoding}Write`](this: Uint8Array, text: string, offset = 0, length = this.length) {
      return prototype.write.call(this, text, offset, Math.min(length, this.length), encoding);
    },
  });
}

/** The bytes of a string, a view or an `ArrayBuffer`, in the same memory if they are in any. */
function toBuffer(value: unknown, name: string, encoding?: unknown): Instance {
  if (typeof value === 'string') return statics.from(value, encoding === 'buffer' ? undefined : encoding);
  if (value instanceof Instance) return value;
  const view = viewOf(value);
  if (!view) throw wrongType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', value);
  return new Instance(view.buffer as ArrayBuffer, view.byteOffset, view.length);
}

/** The bytes as a Buffer or, with an encoding, as text. */
function present(bytes: Uint8Array, encoding?: unknown): Instance | string {
  const result = toBuffer(bytes, 'bytes');
  return encoding && encoding !== 'buffer' ? result.toString(encoding) : result;
}

const buffer = {
  Buffer,
  SlowBuffer: function SlowBuffer(size: unknown) {
    return statics.alloc(size);
  },
  Blob: deferred(() => load('blobs').Blob),
  File: deferred(() => load('blobs').File),
  atob: Reflect.get(globalThis, 'atob') as unknown,
  btoa: Reflect.get(globalThis, 'btoa') as unknown,
  isUtf8: (input: unknown) => native.isUtf8(toBuffer(input, 'input')),
  isAscii: (input: unknown) => native.isAscii(toBuffer(input, 'input')),
  transcode: (source: unknown, from: unknown, to: unknown) =>
    statics.from(toBuffer(source, 'source').toString(from), to),
  constants: { MAX_LENGTH, MAX_STRING_LENGTH },
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  INSPECT_MAX_BYTES,
  ...refusals('buffer', 'resolveObjectURL', 'Keep the Blob itself'),
};

const group = { Buffer, buffer, present, toBuffer };

export type Group = typeof group;
provide(group);
